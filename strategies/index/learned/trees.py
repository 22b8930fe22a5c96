"""Validating LightGBM's model text, which LightGBM trusts: a wrong number can crash or hang the process."""

import re

END_OF_TREES = "end of trees\n"
TREE_SIZES_LINE = re.compile(r"^tree_sizes=.*\n", re.MULTILINE)
TREE_LINES = re.compile(r"(\w+=[ -~]*\n){1,22}\n+", re.ASCII)  # LightGBM reads no more of one tree
MAX_LEAF_VALUE = 1e100


def strip_for_prediction(text: str) -> str:
    """Strip model text to what prediction needs.

    Without the tree sizes, LightGBM raises an error on a fault instead of aborting the process.
    """
    return TREE_SIZES_LINE.sub("", text.partition(END_OF_TREES)[0]) + END_OF_TREES


def are_valid_trees(text: str, width: int) -> bool:
    """Check that every row of `width` numbers reaches a leaf of every tree, and gets one finite output."""
    head, *trees = re.split(
        r"^Tree=.*\n", strip_for_prediction(text).removesuffix(END_OF_TREES), flags=re.MULTILINE
    )
    try:
        header = _parse_fields(head.removeprefix("tree\n"))
        shape = header["num_class"], header["num_tree_per_iteration"], header["max_feature_idx"]
        is_plain = shape == ("1", "1", str(width - 1)) and header["objective"].isalpha()
        return is_plain and bool(trees) and all(_is_valid_tree(_parse_fields(tree), width) for tree in trees)
    except (KeyError, ValueError):
        return False


def _parse_fields(block: str) -> dict[str, str]:
    if not TREE_LINES.fullmatch(block):
        raise ValueError(block)
    return dict(line.split("=", 1) for line in block.strip("\n").split("\n"))


def _is_valid_tree(tree: dict[str, str], width: int) -> bool:
    def integers(name: str) -> list[int]:
        if not re.fullmatch(r"( *-?[0-9]{1,6}\b)* *", text := tree.get(name, "")):
            raise ValueError(text)
        return list(map(int, text.split()))

    [leaves], left, right = integers("num_leaves"), integers("left_child"), integers("right_child")
    splits, kinds, terms = integers("split_feature"), integers("decision_type"), integers("num_features")
    outputs = [tree.get(name, "").split() for name in ("leaf_value", "leaf_const", "leaf_coeff")]
    # A leaf is a negative number. If no node is named twice and the root never, no path comes back.
    children = [*range(-leaves, 0), *range(1, leaves - 1)] if leaves > 1 else []
    return (
        len(left) == len(right) == len(splits) == len(kinds) == leaves - 1 == len(outputs[0]) - 1
        and sorted(left + right) == children
        and tree["num_cat"] == "0"
        and not any(kind % 2 for kind in kinds)  # an odd kind is a categorical split
        and all(0 <= feature < width for feature in splits + integers("leaf_features"))
        and all(abs(float(number)) < MAX_LEAF_VALUE for numbers in outputs for number in numbers)
        and (tree["is_linear"] == "0" or len(terms) == len(outputs[1]) == leaves)
        and min(terms, default=0) >= 0
        and sum(terms) == len(integers("leaf_features")) == len(outputs[2])
    )
