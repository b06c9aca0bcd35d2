"""Writes schema/settle.schema.json and schema/reconciler.schema.json. Run it after editing one of their parts.

The parts that belong to no one kind of connection are src/config/*.schema.json. Each connector's schema.json adds to them:
  connection   its settings of [connections.NAME]
  send         its settings of [send], which [create], [update] and [delete] take too
  reconciler   any tables of its own at the top of a reconciler
  definitions  whatever its settings of a reconciler refer to
"""

import json
from pathlib import Path

HERE = Path(__file__).resolve().parent
WIDTH = 150


def add(properties: dict[str, object], more: dict[str, object]) -> None:
    for name, schema in more.items():
        if name in properties:
            raise ValueError(f"two parts describe `{name}`; a setting that several kinds take belongs in src/config")
        properties[name] = schema


def text_of(value: object, indent: int = 0, taken: int = 0) -> str:
    """JSON with an object on one line if it fits there, after the `taken` characters before it."""
    line = json.dumps(value, ensure_ascii=False)
    if not isinstance(value, dict) or (indent > 0 and taken + len(line) < WIDTH):
        return line
    labels = {name: f"{' ' * (indent + 2)}{json.dumps(name)}: " for name in value}
    members = [label + text_of(value[name], indent + 2, len(label)) for name, label in labels.items()]
    return "{\n" + ",\n".join(members) + "\n" + " " * indent + "}"


def assemble() -> dict[Path, str]:
    """The text that each schema's file should have, by its path."""
    schemas = {kind: json.loads((HERE.parent / "config" / f"{kind}.schema.json").read_text()) for kind in ("settle", "reconciler")}
    reconciler = schemas["reconciler"]
    send = reconciler["properties"]["send"]["properties"]
    places = {
        "connection": schemas["settle"]["properties"]["connections"]["additionalProperties"]["properties"],
        "send": send,
        "reconciler": reconciler["properties"],
        "definitions": reconciler["definitions"],
    }
    for part in sorted(HERE.glob("*/schema.json")):
        for place, more in json.loads(part.read_text()).items():
            add(places[place], more)
    add(reconciler["definitions"]["override"]["properties"], {name: schema for name, schema in send.items() if name != "to"})
    return {HERE.parents[1] / "schema" / f"{kind}.schema.json": text_of(schema) + "\n" for kind, schema in schemas.items()}


if __name__ == "__main__":
    for path, text in assemble().items():
        path.write_text(text)
