"""The public data sets: where each comes from, and who made it."""

from msa_lib.data.entries import Entry, github
from msa_lib.data.multimodal.catalogue import MULTIMODAL

_RESEARCH = "shared-task data with no stated licence: treat as for research only"

CATALOGUE = {
    "sst": Entry(
        kind="trees",
        title="Stanford Sentiment Treebank",
        made_by="Socher et al. (2013), on sentences collected by Pang and Lee (2005)",
        terms="Rotten Tomatoes snippets with no stated licence: do not republish",
        files=github(
            "sst",
            "prrao87/fine-grained-sentiment",
            "a4401669eecbe9dda494faf36afe1e6a0b065a38",
            "data/sst/raw_data",
            train=("train.txt", "e2f3f41b0b1e6d4dddc0effe3bfc2d27ed8928079aa9a03d652311614fc5feb7"),
            validation=(
                "dev.txt",
                "0e9336aed6e4730e19f58d00a77b3f0297efdb755f7b5e598c98a05e3f97ea40",
            ),
            test=("test.txt", "6e54806dee95cf80cd918e7dfb3f6770f6df24bf826f289a4d1f709e1c8f6761"),
        ),
    ),
    "rest14": Entry(
        kind="aspects",
        title="SemEval-2014 task 4, restaurant reviews",
        made_by="Pontiki et al. (2014); the copy of Dai et al. (2021)",
        terms=_RESEARCH,
        files=github(
            "semeval14",
            "ROGERDJQ/RoBERTaABSA",
            "2313a23addc9ef2172de0d7daf3f4787c67f4162",
            "Dataset/Restaurants",
            train=(
                "Restaurants_Train.xml",
                "5195b73af689345b47dee950bada32f5c5268ba8a61b96e1ab2301040b4207e2",
            ),
            test=(
                "Restaurants_Test.xml",
                "f21509cfa37e16534cd5b2da043be487355b64ef48fe8d6aaacaeca6b49cc0fb",
            ),
        ),
    ),
    "laptop14": Entry(
        kind="aspects",
        title="SemEval-2014 task 4, laptop reviews",
        made_by="Pontiki et al. (2014); the copy of Dai et al. (2021)",
        terms=_RESEARCH,
        files=github(
            "semeval14",
            "ROGERDJQ/RoBERTaABSA",
            "2313a23addc9ef2172de0d7daf3f4787c67f4162",
            "Dataset/Laptop",
            train=(
                "Laptop_Train.xml",
                "477fb9aa12fd5350891dfd6210a756265ba9907aad26ee1f2d715c979962afea",
            ),
            test=(
                "Laptop_Test.xml",
                "aa3a30c9dd7e0eacf9b69e898eb4118a36c1b4f391a30a08dfc41a38d8b8745b",
            ),
        ),
    ),
    "twitter": Entry(
        kind="aspects",
        title="Tweets about a named target",
        made_by="Dong et al. (2014)",
        terms="no stated licence; its makers ask to be cited",
        files=github(
            "twitter",
            "songyouwei/ABSA-PyTorch",
            "9a7c6c1c993ad772d5f439d32af4899b6698ea67",
            "datasets/acl-14-short-data",
            train=("train.raw", "d33db1cf553ec0b65c4b503e736f10cb1a810d451ae466f5244724a61c935a8e"),
            test=("test.raw", "bd93efaf67adc9c06c1f220a4f1e1a1122b5716573e9d62088cab64b1aa465b5"),
        ),
    ),
    "dutch": Entry(
        kind="aspects",
        title="SemEval-2016 task 5, Dutch restaurant reviews",
        made_by="Pontiki et al. (2016); converted by Heng Yang for PyABSA",
        terms=_RESEARCH,
        files=github(
            "semeval16",
            "yangheng95/ABSADatasets",
            "676bcd3d88a901853c74acf364c9ad5c431b0e23",
            "datasets/apc_datasets/120.SemEval2016Task5/123.dutch",
            train=(
                "restaurants_train_dutch.xml.dat",
                "f9b3dd60e76dfb6e6619656634d17878a02a129866e6d40b4d6d6eed22563701",
            ),
            test=(
                "restaurants_test_dutch.xml.dat",
                "ef759b9a1274f1981f7ab385dde851bb7b473a83364921dc8b1536d4a7b7843e",
            ),
        ),
    ),
    "french": Entry(
        kind="aspects",
        title="SemEval-2016 task 5, French restaurant reviews",
        made_by="Pontiki et al. (2016); converted by Heng Yang for PyABSA",
        terms=_RESEARCH,
        files=github(
            "semeval16",
            "yangheng95/ABSADatasets",
            "676bcd3d88a901853c74acf364c9ad5c431b0e23",
            "datasets/apc_datasets/120.SemEval2016Task5/125.french",
            train=(
                "restaurants_train_french.xml.dat",
                "ea93b2c8e4eed501ec315d2b08a46a5b9e2544c90c9e05ba563ae78314d54fb7",
            ),
            test=(
                "restaurants_test_french.xml.dat",
                "3ab291b3fb11a5c2dfd4a0c50f3580af29337de721a1f6560e4c47cf108e4d58",
            ),
        ),
    ),
    "spanish": Entry(
        kind="aspects",
        title="SemEval-2016 task 5, Spanish restaurant reviews",
        made_by="Pontiki et al. (2016); converted by Heng Yang for PyABSA",
        terms=_RESEARCH,
        files=github(
            "semeval16",
            "yangheng95/ABSADatasets",
            "676bcd3d88a901853c74acf364c9ad5c431b0e23",
            "datasets/apc_datasets/120.SemEval2016Task5/127.spanish",
            train=(
                "restaurants_train_spanish.xml.dat",
                "d33de4a163a092512741b0b5989c73d0a40fdffcc6a6718f77871cd9ea667e66",
            ),
            test=(
                "restaurants_test_spanish.xml.dat",
                "f5b6babb39c598c550b04a366bf9f565f5d9ecdec9adfbec0d6499e3594376f5",
            ),
        ),
    ),
    "opinion-lexicon": Entry(
        kind="lexicon",
        title="English opinion words",
        made_by="Hu and Liu (2004)",
        terms="its makers ask to be cited",
        files=github(
            "opinion_lexicon",
            "jeffreybreen/twitter-sentiment-analysis-tutorial-201107",
            "08a269765a6b185d5f3dd522c876043ba9628715",
            "data/opinion-lexicon-English",
            positive=(
                "positive-words.txt",
                "9f643e85bcd7eb32e680f05df3d87fdd3277d6626122b3efec94f3ee3790b596",
            ),
            negative=(
                "negative-words.txt",
                "3ea4023739aa62bef92b6d1b4c2310735b1e7826f8a615fba6c3a83a36c1ee26",
            ),
        ),
    ),
    "meld": Entry(
        kind="dialogues",
        title="MELD: turns of the series Friends, with their emotions",
        made_by="Poria et al. (2019), after Chen et al. (2018)",
        terms="GPL-3.0; the text is the series'",
        files=github(
            "meld",
            "declare-lab/MELD",
            "2d2011b409d3ca2d7e94460cd007d434b1d0a102",
            "data/MELD",
            train=(
                "train_sent_emo.csv",
                "d2fa2d6529cf03cac2989efec05c9b27d8fd2f4c8fc5974c7ae88aa537fa02db",
            ),
            validation=(
                "dev_sent_emo.csv",
                "2e89c6f8aa182d6f62f8c6331aece905ac7273ca4999660bfb5213e1d0370c1c",
            ),
            test=(
                "test_sent_emo.csv",
                "8d37103938f7067600839fe29d5a114a6cd1bcdafb75bec101e06464c5006888",
            ),
        ),
    ),
    "emorynlp": Entry(
        kind="dialogues",
        title="EmoryNLP: scenes of the series Friends, with their emotions",
        made_by="Zahiri and Choi (2018); the subset of Poria et al. (2019)",
        terms="GPL-3.0, and Apache-2.0 at its origin; the text is the series'",
        files=github(
            "emorynlp",
            "declare-lab/MELD",
            "2d2011b409d3ca2d7e94460cd007d434b1d0a102",
            "data/emorynlp",
            train=(
                "emorynlp_train_final.csv",
                "462c66c333783adb801836d12d1424f48489bef4fb8ddfec7fbb2f08ce8211d5",
            ),
            validation=(
                "emorynlp_dev_final.csv",
                "20edc9d5917fe705b17b849f7f288e495d4132a60353a6247c3800445bdf8734",
            ),
            test=(
                "emorynlp_test_final.csv",
                "dbc4b5638acd12c92a5f48def829e04f1c765cddffb4eedbe34216312e0d2d78",
            ),
        ),
    ),
    "dailydialog": Entry(
        kind="dialogues",
        title="DailyDialog: everyday conversations, with their emotions",
        made_by="Li et al. (2017); converted by Qi Zhu for ConvLab-3",
        terms="CC BY-NC-SA 4.0",
        files=github(
            "dailydialog",
            "ConvLab/ConvLab-3",
            "2a168fc9843e54a468ddec71e001b7559c36aff4",
            "data/unified_datasets/dailydialog",
            train=("data.zip", "b1f38f3bf5431f9384107011a943f1a3446027721292e3a248a894b7766fa9d3"),
        ),
    ),
    **MULTIMODAL,
    "conceptnet": Entry(
        kind="lexicon",
        title="Two extracts of ConceptNet 5",
        made_by="Speer et al.; extracted by Li et al. (2016) and Li et al. (2023)",
        terms="CC BY-SA",
        files=github(
            "conceptnet",
            "KhinePisi/ckbc",
            "fc0ab3880532d93a7758776da595d1aeb9c9dfbd",
            "",
            triples=(
                "train100k.txt.gz",
                "a44a27fc0c6f5d4a426a935cdb6c02c101efba69f34346b0b627ee7c7d17a64e",
            ),
        )
        | github(
            "conceptnet",
            "Maxwe11y/SKIER",
            "c008fc2c29e765f8ade5f9b66b6f51112022d2d3",
            "data/dialog_concept",
            is_a=(
                "isa_weight_dict_all.json",
                "cff8c97c62b7e35ec4edd2d21b1c75ffed5538c32fcc0350e6abb90325847119",
            ),
            causes=(
                "causes_weight_dict_all.json",
                "a7a7cce9580aff9b3099cdd52b0450dcff6461716cdfb9f052b108c29630699b",
            ),
            context=(
                "hascontext_weight_dict_all.json",
                "adb53cb8aefa51c996ad488f4345d81383dfe3ff75e13fec57bed3736f6934f7",
            ),
        ),
    ),
    "warriner": Entry(
        kind="lexicon",
        title="Valence and arousal of 13,915 English words",
        made_by="Warriner, Kuperman and Brysbaert (2013)",
        terms="CC BY-NC-ND 3.0",
        files=github(
            "vad_warriner",
            "JULIELab/XANEW",
            "87a6d970161accd70f8856ae3d8795d54c89938e",
            "",
            norms=(
                "Ratings_Warriner_et_al.csv",
                "78ac8107c78e116bb96538fae4faa47281a155f5f8fe39f30bbc6ea3db05b446",
            ),
        ),
    ),
}
