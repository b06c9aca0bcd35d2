"""The JSON Schemas and the parser must agree."""

import collections
import copy
import re
import runpy
import tomllib
import unittest
from concurrent.futures import ThreadPoolExecutor

from common import ROOT, SCHEMAS, check, mistakes

# Between them, these have every table that the parser reads.
PROJECT = tomllib.loads("""
serve.tls = { cert = "c", key = "k" }
clients.one = { token = "${TOKEN}", allow = "status" }
[connections]
sqlite.sqlite = "a.db"
postgres.postgres = "postgresql://db/a"
mysql = { mysql = "mysql://db/a", tls.cert = "c" }
files.files.table.path = "a.csv"
http.http = "https://api.example.com"
http.auth.oauth2 = { token_url = "https://login.example.com", client_id = "i", client_secret = "${SECRET}" }
http.tables.table = { request = "GET /", ok = "1", rows = "@json" }
smtp = { smtp = "smtp://mail.example.com", from = "a@example.com" }
maildir.maildir = "outbox"
exec.exec = "true"
pull.pull = true
inbox = { inbox = true, key = "id" }
""")
HEAD = {"source": "sqlite", "key": "id", "desired": "SELECT 1 AS id"}
OVERRIDES = {"create": {}, "update": {}, "delete": {}}
RECONCILERS = [HEAD | tomllib.loads("""
send = { to = "http", ack = "@status = 204" }
probe = { request = "GET /", ack = "1" }
retry = {}
guard = {}
needs.parent = { reconciler = "one", key = "id" }
fields = [{ name = "id", check = "1" }]
lookups.codes = { source = "sqlite", query = "SELECT 1 AS id", match = "id" }
actual = { source = "sqlite", query = "SELECT 1 AS id" }
""") | OVERRIDES] + [HEAD | OVERRIDES | {"send": send} for send in (
    {"to": "sqlite", "table": "t"}, {"to": "smtp", "mail": {"to": "b@example.com", "subject": "s", "text": "t"}}, {"to": "exec"}, {"to": "pull"})]
SAMPLES = ["5s", 5, True, ["a"], {}]
WRONG_TYPE = r"`{}` (must be (text|a list|true or false|a whole number|a number from|a table|a duration))"


def resolved(kind, schema):
    return SCHEMAS[kind]["definitions"][schema["allOf"][0]["$ref"].split("/")[-1]] if "allOf" in schema else schema


def tables(kind, value, schema=None, path=()):
    """Each table that has settings of its own, with its schema."""
    schema = resolved(kind, schema or SCHEMAS[kind])
    if isinstance(value, list) and "properties" in schema.get("items", {}):
        yield from tables(kind, value[0], schema["items"], (*path, 0))
    if isinstance(value, dict):
        if "properties" in schema:
            yield path, schema
        for key, one in value.items():
            yield from tables(kind, one, schema.get("properties", {}).get(key, schema["additionalProperties"]), (*path, key))


def with_setting(document, path, key, value):
    table = document = copy.deepcopy(document)
    for step in path:
        table = table[step]
    table[key] = value
    return document


def parse(kind, document):
    return (check(document, one=RECONCILERS[0]) if kind == "settle" else check(PROJECT, one=document))[1]


def objects_in(schema):
    if isinstance(schema, dict):
        yield from [schema] if "properties" in schema else []
        for part in schema.values():
            yield from objects_in(part)


class Schemas(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.accepted = collections.defaultdict(dict)  # For each schema's table, a place where the parser takes each name.
        for kind, document in [("settle", PROJECT)] + [("reconciler", one) for one in RECONCILERS]:
            for path, schema in tables(kind, document):
                said = parse(kind, with_setting(document, path, "z" * 40, 1))
                for name in re.search(r"use one of: ([\w, ]+)", said)[1].split(", "):
                    cls.accepted[id(schema)].setdefault(name, (kind, document, path, schema))

    def test_every_table_has_the_same_settings(self):
        for schema in objects_in(SCHEMAS):
            self.assertEqual(set(schema["properties"]), set(self.accepted[id(schema)]), schema["description"])

    def test_every_setting_has_the_same_type_and_choices(self):
        def disagreements(setting):
            name, (kind, document, path, table) = setting
            schema = resolved(kind, table["properties"][name])
            if isinstance(schema.get("enum", [None])[0], str):
                said = parse(kind, with_setting(document, path, name, "z" * 40))
                return [] if f"use one of: {', '.join(schema['enum'])}\n" in said else [(path, name, said)]
            found = []
            for sample in SAMPLES:
                changed = with_setting(document, path, name, sample)
                refused = any(re.search("is not (of type|one of)|greater than", error) for error in mistakes(kind, changed))
                said = parse(kind, changed)
                if refused != bool(re.search(WRONG_TYPE.format(name), said)) and not (refused and f"`{name}`" in said):
                    found.append((path, name, sample, said))
            return found

        with ThreadPoolExecutor(2) as pool:
            settings = [setting for table in self.accepted.values() for setting in table.items()]
            self.assertEqual([], sum(pool.map(disagreements, settings), []))

    def test_the_schemas_are_what_their_parts_assemble_to(self):
        script = "src/connectors/assemble_schemas.py"
        for path, text in runpy.run_path(str(ROOT / script))["assemble"]().items():
            self.assertTrue(path.read_text() == text, f"{path.name} is out of date; run python3 {script}")

    def test_the_recipes_are_valid(self):
        for kind, pattern in (("settle", "samples/*/settle.toml"), ("reconciler", "reconcilers/*/*.toml")):
            for path in ROOT.glob(pattern):
                self.assertEqual([], mistakes(kind, tomllib.loads(path.read_text())), path)
