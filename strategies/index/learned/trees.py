"""LightGBM's text for a model's trees. LightGBM trusts it: a wrong number can crash or hang the process."""

import re

END = "end of trees\n"
SIZES = re.compile(r"^tree_sizes=.*\n", re.MULTILINE)
LINES = re.compile(r"(\w+=[ -~]*\n){1,22}\n+", re.ASCII)  # LightGBM reads no more of one tree
LARGEST = 1e100


def runnable(text: str) -> str:
    """Only what is needed to predict. Without the sizes, LightGBM raises on a fault instead of aborting."""
    return SIZES.sub("", text.partition(END)[0]) + END


def are_sound(text: str, width: int) -> bool:
    """Whether every row of `width` numbers reaches a leaf of every tree, and gets one finite output."""
    head, *trees = re.split(r"^Tree=.*\n", runnable(text).removesuffix(END), flags=re.MULTILINE)
    try:
        about = _fields(head.removeprefix("tree\n"))
        shape = about["num_class"], about["num_tree_per_iteration"], about["max_feature_idx"]
        is_plain = shape == ("1", "1", str(width - 1)) and about["objective"].isalpha()
        return is_plain and bool(trees) and all(_is_sound(_fields(tree), width) for tree in trees)
    except (KeyError, ValueError):
        return False


def _fields(block: str) -> dict[str, str]:
    if not LINES.fullmatch(block):
        raise ValueError(block)
    return dict(line.split("=", 1) for line in block.strip("\n").split("\n"))


def _is_sound(tree: dict[str, str], width: int) -> bool:
    def wholes(name: str) -> list[int]:
        if not re.fullmatch(r"( *-?[0-9]{1,6}\b)* *", text := tree.get(name, "")):
            raise ValueError(text)
        return list(map(int, text.split()))

    [leaves], left, right = wholes("num_leaves"), wholes("left_child"), wholes("right_child")
    splits, kinds, terms = wholes("split_feature"), wholes("decision_type"), wholes("num_features")
    outputs = [tree.get(name, "").split() for name in ("leaf_value", "leaf_const", "leaf_coeff")]
    # A leaf is a negative number. If no node is named twice and the root never, no path comes back.
    children = [*range(-leaves, 0), *range(1, leaves - 1)] if leaves > 1 else []
    return (
        len(left) == len(right) == len(splits) == len(kinds) == leaves - 1 == len(outputs[0]) - 1
        and sorted(left + right) == children
        and tree["num_cat"] == "0"
        and not any(kind % 2 for kind in kinds)  # those split by category
        and all(0 <= feature < width for feature in splits + wholes("leaf_features"))
        and all(abs(float(number)) < LARGEST for own in outputs for number in own)
        and (tree["is_linear"] == "0" or len(terms) == len(outputs[1]) == leaves)
        and min(terms, default=0) >= 0
        and sum(terms) == len(wholes("leaf_features")) == len(outputs[2])
    )
