"""Write an edited YAML tree without losing a comment."""

from io import StringIO

from ruamel.yaml.comments import CommentedMap

from aliquot.study import params


def dumped(tree: CommentedMap, before: str) -> str:
    """ruamel.yaml hangs a comment on the value above it, and drops it when that value is replaced."""
    params.write(tree, stream := StringIO())
    lines, old = stream.getvalue().splitlines(), before.splitlines()
    kept = {line.strip() for line in lines}
    for place, comment in enumerate(old):
        if comment.lstrip().startswith("#") and comment.strip() not in kept:
            below = next((line for line in old[place + 1 :] if lines.count(line) == 1 and line.strip()), None)
            lines.insert(lines.index(below) if below else len(lines), comment)
    return "".join(f"{line}\n" for line in lines)
