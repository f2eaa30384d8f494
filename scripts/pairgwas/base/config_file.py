"""Find the faults of a config's text that would be lost, or crash, once it is loaded."""

from collections.abc import Iterator
from pathlib import Path

import yaml

from pairgwas.base.errors import InputError


def _repeated_keys(node: yaml.Node | None, prefix: str = "") -> Iterator[str]:
    lines: dict[str, int] = {}
    for key, value in node.value if isinstance(node, yaml.MappingNode) else ():
        name, line = f"{prefix}{key.value}", key.start_mark.line + 1
        if name in lines:
            yield f"{name} is given twice, on lines {lines[name]} and {line}"
        lines[name] = line
        yield from _repeated_keys(value, f"{name}.")


def check_config_file(path: str | Path) -> None:
    try:
        text = Path(path).read_text(encoding="utf-8")
        # JSON, which Snakemake takes too, may be indented with tabs.
        document = yaml.compose(text.expandtabs() if text.lstrip().startswith("{") else text)
    except UnicodeDecodeError:
        raise InputError(f"{path}: not UTF-8 text. Save it as UTF-8 from your editor.") from None
    except yaml.YAMLError as error:
        cause = " ".join(str(error).replace('in "<unicode string>",', "at").split())
        raise InputError(f"{path}: not valid YAML: {cause}") from None
    if repeated := list(_repeated_keys(document)):
        raise InputError(
            f"{path}: {'; '.join(repeated)}. Only the last would count, so put them into one."
        )
