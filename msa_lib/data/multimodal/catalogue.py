"""The catalogue's multimodal sets."""

from msa_lib.data.entries import Entry, github

_MOSI_MAKERS = "Zadeh et al. (2016)"
_CMU_TERMS = "CMU's MIT-style licence; you answer for the rights of the people in the videos"
_MFN_TERMS = "the features are MIT-licensed; the corpus states no terms"

_MOSI = (
    github(
        "mosi",
        "yangli-lab/UniMSE",
        "cae0438de360d51a1d072d7915cd8e6d6bd3c38d",
        "texts/MOSI",
        labels=(
            "MOSI-label.csv",
            "d566a9010cad87574b085bd7a2b3c8a7cf4f1d861d9a3d0d9cee4bf2918f43ef",
        ),
    )
    | github(
        "mosi_poria",
        "soujanyaporia/multimodal-sentiment-analysis",
        "699dcc55e2fdbc9d821af99b0f7311d974fdde4b",
        "data",
        transcripts=(
            "transcripts.csv",
            "e7689e6d70720addd2a6b316419d245a68839c32b014ff426c406063ee777466",
        ),
        rows_train=(
            "text_train.csv",
            "73770b6302ad0f7a51f4eddcae6788efde4d0b6802e09f78249d5b538d1c1d67",
        ),
        rows_test=(
            "text_test.csv",
            "f3b735070bf07ceff7a6ef6c8f4c32757e988de484e35bd6d38b2aecef851a59",
        ),
    )
    | github(
        "mosi_poria",
        "soujanyaporia/multimodal-sentiment-analysis",
        "699dcc55e2fdbc9d821af99b0f7311d974fdde4b",
        "data/audio",
        audio_train=(
            "audio_train0.csv",
            "5435398a54664e7b00304587dc59ae84a438852be033c2a2fba779588624a2a1",
        ),
        audio_test=(
            "audio_test0.csv",
            "ddd17eeefd3d951d51d4e2ef8a0d132652d8161e1886f71eb7262b7a14bffff6",
        ),
    )
)
_FITTED_TO_PORIAS_SPLIT = github(
    "mosi_poria",
    "soujanyaporia/multimodal-sentiment-analysis",
    "699dcc55e2fdbc9d821af99b0f7311d974fdde4b",
    "data/text",
    text_train=(
        "text_train0.csv",
        "cc327045db6cc361a08b4037b97bb24de4ddb5efb381468c4835cc4a60674668",
    ),
    text_test=(
        "text_test0.csv",
        "a343e22272919d1384c2075dbcdd5fef5aa9f9366b0552a83f7c3147b64b047a",
    ),
) | github(
    "mosi_poria",
    "soujanyaporia/multimodal-sentiment-analysis",
    "699dcc55e2fdbc9d821af99b0f7311d974fdde4b",
    "data/video",
    video_train=(
        "video_train0.csv",
        "b6efc0413132d627efd06f67f1706830e775e90af9a75696f535c48dbc73f12f",
    ),
    video_test=(
        "video_test0.csv",
        "cab836253d81100f59d533fa2ff65cd53c486be3ec9fd82203c5e25a7a77265f",
    ),
)
_ALIGNED = github(
    "mosi/aligned",
    "Gautam-Gandhi/Multimodal-Sentiment-Analysis",
    "a8d0f2e5c2b35f761ddb1a0a7e804f5e9e9cccd3",
    "data/MOSI",
    train=("train.pkl", "e9e05081cfca6f2f80749f2a19b19d5822694f7a"),
    validation=("dev.pkl", "d4405ac91f62a807be9ff8dc4a92a7cbbf9735f0b6032649077d2e7500cf7076"),
    test=("test.pkl", "2d6c48ba7d0ec463e4d881b8967b07fc379c0132"),
)

MULTIMODAL = {
    "mosi": Entry(
        kind="utterances",
        title="CMU-MOSI on its standard folds: words, and an audio vector an utterance",
        made_by=f"{_MOSI_MAKERS}; audio features by Poria et al. (2017)",
        terms=_CMU_TERMS,
        files=_MOSI,
    ),
    "mosi-poria": Entry(
        kind="utterances",
        title="CMU-MOSI on Poria's split: words, and his three vectors an utterance",
        made_by=f"{_MOSI_MAKERS}; features by Poria et al. (2017)",
        terms=_CMU_TERMS,
        files=_MOSI | _FITTED_TO_PORIAS_SPLIT,
    ),
    "mosi-aligned": Entry(
        kind="utterances",
        title="CMU-MOSI on its standard folds: COVAREP and Facet for each word",
        made_by=_MOSI_MAKERS,
        terms=_CMU_TERMS,
        files=_ALIGNED,
    ),
    "mosi-aligned-small": Entry(
        kind="utterances",
        title="The 10 validation videos of mosi-aligned: too few for verdicts",
        made_by=_MOSI_MAKERS,
        terms=_CMU_TERMS,
        files={"train": _ALIGNED["validation"]},
    ),
    "mosei": Entry(
        kind="utterances",
        title="CMU-MOSEI: words and scores only",
        made_by="Zadeh et al. (2018)",
        terms=_CMU_TERMS,
        files=github(
            "mosei",
            "yangli-lab/UniMSE",
            "cae0438de360d51a1d072d7915cd8e6d6bd3c38d",
            "texts/MOSEI",
            train=(
                "MOSEI-label.csv",
                "aad344391dfd3bc9fdf7fc2c61c611e241fe888a5c434d96af862d27eafd6fe3",
            ),
        ),
    ),
    "ur-funny": Entry(
        kind="utterances",
        title="UR-FUNNY v2: punchlines of TED talks and their set-ups, words only",
        made_by="Hasan et al. (2019); exported by the authors of MMoE",
        terms="no stated licence; its makers ask to be cited",
        files=github(
            "ur_funny",
            "lwaekfjlk/mmoe",
            "f4d70353a058272d784736213c4eacc0387048ff",
            "four_dataset_data_split_output/urfunny_data_split_output",
            train_r=(
                "urfunny_R_dataset_train_cogvlm2_qwen2.json as train_R.json",
                "19d52e72bd4f500e3f8430a4a90837f3f55125176312832e9242a65abbe65ddc",
            ),
            train_u=(
                "urfunny_U_dataset_train_cogvlm2_qwen2.json as train_U.json",
                "165ace5efccdd595e5cfc1e022f97404b514f61c7fe4d4850e0345feb74f5adf",
            ),
            train_as=(
                "urfunny_AS_dataset_train_cogvlm2_qwen2.json as train_AS.json",
                "2972b941a06039d98cb96a0305eec28d280971b2fa0760510318e78e36b8b58d",
            ),
        )
        | github(
            "ur_funny",
            "lwaekfjlk/mmoe",
            "f4d70353a058272d784736213c4eacc0387048ff",
            "urfunny_data/data_raw",
            validation=(
                "val_data.json as val.json",
                "2dd52c3906715d84f988df026d0e84be5c24abaf60df4dc4fbfb535bfcc88b29",
            ),
            test=(
                "test_data.json as test.json",
                "8a5c5dd74aa452af418ebf7ccd834c6d5f6f25d195cb82cbebeec65bb65675bd",
            ),
        ),
    ),
    "ict-mmmo": Entry(
        kind="utterances",
        title="ICT-MMMO: whole film reviews, as 20 steps of features",
        made_by="Woellmer et al. (2013); features by CMU's MultiComp Lab",
        terms=_MFN_TERMS,
        files=github(
            "ict_mmmo",
            "pliang279/MFN",
            "b0453fb6e21b581c796246a0c32a6551f2028c1b",
            "new_data/mmmo",
            audio_test=(
                "audio_test.h5",
                "1d701dc193b3e4404e35b97165fd33af19aff50d193a744488ec4c87ea0d6c44",
            ),
            audio_train=(
                "audio_train.h5",
                "4c37e59d75bf1fe17baf6d607e4e7eef228b9b16a145f64c9624d2fc8fcb1666",
            ),
            audio_valid=(
                "audio_valid.h5",
                "37b39911ee143d712e36d1fcba5b41400d2b40bef9de3da419de7344486eb8e9",
            ),
            text_test_emb=(
                "text_test_emb.h5",
                "8f3bcab7716c482c209c393098fabe6362fa66b58eb9de5ebd4529c2cb53476b",
            ),
            text_valid_emb=(
                "text_valid_emb.h5",
                "ff332edc367c23495f0a0194fc5a2b83d217565a6a9ab402f98cbbb60bdc3b95",
            ),
            video_test=(
                "video_test.h5",
                "d0bfeb4a0ca249ac766b9c426146e4765b783463112e78665231a82c7b02f176",
            ),
            video_train=(
                "video_train.h5",
                "2b7d7d442c1ef7aae0c06d19a845baeb5f8685ee844900f30d6cce643da42452",
            ),
            video_valid=(
                "video_valid.h5",
                "43a44a63e369bca2fc86c54fa42d9b3b30c03657b8f7287bdae60341f4767d8c",
            ),
            y_test=(
                "y_test.h5",
                "17a83a344f15fc751bf10a052ade48d0944959052b30f33bc2c5216a31ea59ee",
            ),
            y_train=(
                "y_train.h5",
                "872872ba80f2076a2f5287ace2e3cb72dff7abaa01e1906073c1d50a15a84d6e",
            ),
            y_valid=(
                "y_valid.h5",
                "e164e98d53b01e558af6eb232fdc0ca8660f8bd3e76469ca12bef124688a4c8f",
            ),
        ),
        optional=github(
            "ict_mmmo",
            "pliang279/MFN",
            "b0453fb6e21b581c796246a0c32a6551f2028c1b",
            "new_data/mmmo",
            text_train_emb=("text_train_emb.h5", "9d3e4469b95a0b8efc6772b5ea3e64b77ad36ae4"),
        ),
    ),
    "youtube": Entry(
        kind="utterances",
        title="YouTube opinions, as 20 steps of features; most rows lack audio and video",
        made_by="Morency et al. (2011); features by CMU's MultiComp Lab",
        terms=_MFN_TERMS,
        files=github(
            "youtube",
            "pliang279/MFN",
            "b0453fb6e21b581c796246a0c32a6551f2028c1b",
            "new_data/youtube",
            audio_test=(
                "audio_test.h5",
                "bd489a967e7004d0f803f93311d0ed6fd1c72b5fa33cc6fc33bd275534080931",
            ),
            audio_train=(
                "audio_train.h5",
                "7517bcd9c1469cdf9151028c640ef3534212d4282bbf1634986ecff28e5306d8",
            ),
            audio_valid=(
                "audio_valid.h5",
                "968a02845c1a12031b00cce6968579dee3f22dc153a0a5ab5b407147c1f65861",
            ),
            text_test_emb=(
                "text_test_emb.h5",
                "2092e3c144c3ebb8d5fa5151c69238f5baea2f7bee6469946c6d8d089090d12c",
            ),
            text_valid_emb=(
                "text_valid_emb.h5",
                "c7b23458dd75ca81be747f78ea5eb6f011d3c9e1ba038e40e4b4b8ccc25272d0",
            ),
            video_test=(
                "video_test.h5",
                "c6c868b0a0926506922bf2d51caaa88a85b60f79c8b8efd83084c5a1b5513fa0",
            ),
            video_train=(
                "video_train.h5",
                "f59f74f7c23fd2a3cf157d4911e9e35cd8f0869a1e3afff4fff8751cceede639",
            ),
            video_valid=(
                "video_valid.h5",
                "e2ca4216532e2a60f0ff8fe46ff7db080e5bee03cf9bbd5e171733c8a820599c",
            ),
            y_test=(
                "y_test.h5",
                "68707a166762430f3f00c7d4ac179e87e465ac1eaeff2622505587a33c09e5f5",
            ),
            y_train=(
                "y_train.h5",
                "693d6a56517b0568878f618e63c86cce121d982a33c610c5cee494301bb6d453",
            ),
            y_valid=(
                "y_valid.h5",
                "5bc5f12900f3ebc0279f5920ea346a72cabee4fa59ee08f233f514725ab1cec7",
            ),
        ),
        optional=github(
            "youtube",
            "pliang279/MFN",
            "b0453fb6e21b581c796246a0c32a6551f2028c1b",
            "new_data/youtube",
            text_train_emb=("text_train_emb.h5", "cd22fdf427e97af0de5c8356feedd84aba9a81e1"),
        ),
    ),
}
