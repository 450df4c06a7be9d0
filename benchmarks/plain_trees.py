"""The recursive models as one would first write them: a tree at a time, a node at a time.

It shares the library models' parameters and none of their code.
"""

import torch
import torch.nn.functional as F


def nested(forest):
    """Each tree as (label, word index) or (label, left, right)."""
    stack, word = [], 0
    for label, length in zip(forest.labels.tolist(), forest.lengths.tolist(), strict=True):
        if length == 1:
            stack.append((label, word))
            word += 1
        else:
            right, left = stack.pop(), stack.pop()
            stack.append((label, left, right))
    return stack


def tree_logits(model, tree, word_ids):
    """(nodes, classes) logits and (nodes,) labels, children before parents."""
    kind, d = type(model).__name__, model.d
    f = torch.tanh if model.settings.tanh else lambda z: z
    vectors, labels, positions = [], [], []

    def collect(node):
        if len(node) == 2:
            positions.append(node[1])
        else:
            collect(node[1])
            collect(node[2])

    collect(tree)
    ids = word_ids[positions[0] : positions[-1] + 1]
    words = model.word_dropout(model.words(ids)).unbind()  # one lookup a tree, not one a word
    if kind == "MVRNN":
        matrices = model.word_matrices(ids).view(-1, d, d) + torch.eye(d, device=ids.device)

    def visit(node):
        """The node's vector, and its matrix (MV-RNN) or its number of words (VecAvg)."""
        if len(node) == 2:
            place = node[1] - positions[0]
            p, P = words[place], matrices[place] if kind == "MVRNN" else 1
        else:
            (b, B), (c, C) = visit(node[1]), visit(node[2])
            if kind == "VecAvg":
                p, P = (B * b + C * c) / (B + C), B + C
            elif kind == "MVRNN":
                p = f(model.W @ torch.cat([C @ b, B @ c]) + model.bias)
                P = f(model.W_M @ torch.cat([B, C]))
            else:
                x = torch.cat([b, c])
                z = torch.addmv(model.bias, model.W, x)
                p, P = f(z + model.V @ x @ x if kind == "RNTN" else z), None
        vectors.append(p)
        labels.append(node[0])
        return p, P

    visit(tree)
    logits = model.classifier(model.node_dropout(torch.stack(vectors)))
    return logits, torch.tensor(labels, device=ids.device)


def batch_loss(model, trees, word_ids):
    losses = [F.cross_entropy(*tree_logits(model, t, word_ids), reduction="sum") for t in trees]
    return sum(losses) / len(trees)
