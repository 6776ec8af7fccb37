"""How a table of comparisons names the columns of its two sides."""

SIDES = ("left", "right")
# After `left_` and `right_`, these name the item. With one of them, start and stop are its steps.
NAMING = ("clip", "item", "name", "id", "video")
NOT_FEATURES = frozenset((*NAMING, "start", "stop", "agent"))
# The clips whose steps are a study's nameless items.
PACKED = {side: f"{side} items" for side in SIDES}
