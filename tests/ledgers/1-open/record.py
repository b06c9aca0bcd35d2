"""Made the dumps in this folder, with settle 0.1.0. It is kept to show what the ledger holds, and to start the next one from.

Usage: record.py SETTLE sqlite
       record.py SETTLE postgres URL_OF_AN_EMPTY_DATABASE

It writes KIND.sql, the ledger's dump, and KIND.json, which has what settle sent and offered. shop.sql and accounts.sql are
the source and the SQL remote as they stood at the end.
"""

import http.server
import json
import re
import shutil
import socket
import subprocess
import sys
import tempfile
import threading
import time
import urllib.request
from pathlib import Path

HERE = Path(__file__).resolve().parent
HANG_UP, KILL = "hang up", "kill"
program, kind = sys.argv[1:3]
replies = {}  # By table and id, for each record that is not to be acknowledged.
requests = {}  # The last of each record, by "TABLE_ID".
running = None


class Remote(http.server.BaseHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"])).decode()
        table, sent = self.path.split("/")[3], json.loads(body)
        first = (sent[0] if isinstance(sent, list) else sent)["id"]
        requests[f"{table}_{first}"] = {"call": f"{self.command} {self.path}", "key": self.headers["Idempotency-Key"], "body": body}
        status = replies.get((table, first), 200)
        if status == KILL:
            running.kill()
        if status in (HANG_UP, KILL):
            return
        if isinstance(sent, list):
            reply = [{"id": one["id"], "ok": True} for one in sent]
        else:
            reply = {"ok": True, "id": f"OLD-{first}"} if status == 200 else {"ok": False}
        self.send_response_only(status)
        self.end_headers()
        self.wfile.write(json.dumps(reply).encode())

    do_PUT = do_POST


def start(*words):
    return subprocess.Popen([program, *words], cwd=home, env=environment, stdout=subprocess.PIPE, text=True)


def settle(*words, code=0):
    global running
    running = start(*words, "--json")
    out = running.communicate()[0]
    assert running.returncode == code, (words, running.returncode, out)
    return out and json.loads(out)


def output(*command):
    return subprocess.run(command, cwd=home, check=True, stdout=subprocess.PIPE, text=True).stdout


def sql(script, database="shop.db"):
    return output("sqlite3", database, script)


def call(path, body=None, **headers):
    request = urllib.request.Request(f"http://127.0.0.1:{port}{path}", body and json.dumps(body).encode(),
                                     {"Authorization": "Bearer office-token-0123456789"} | headers)
    return json.load(urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request))


def acknowledge_some():
    sql("CREATE TABLE prices (id PRIMARY KEY, price); CREATE TABLE contacts (code PRIMARY KEY, name);"
        "INSERT INTO prices VALUES (1, 99)", "accounts.db")
    sql("""CREATE TABLE customers (id PRIMARY KEY, name); INSERT INTO customers VALUES (101, 'Zoë');
           CREATE TABLE orders (id PRIMARY KEY, customer, total); INSERT INTO orders VALUES (1, 101, '7.50'), (2, 101, 20);
           CREATE TABLE stock (id PRIMARY KEY, units); INSERT INTO stock VALUES (1, 5);
           CREATE TABLE payments (id PRIMARY KEY, amount); INSERT INTO payments VALUES (1, 10);
           CREATE TABLE prices (id PRIMARY KEY, price); INSERT INTO prices VALUES (1, 100), (2, 200);
           CREATE TABLE invoices (id PRIMARY KEY, total); INSERT INTO invoices VALUES (1, 10), (2, 20), (3, 30)""")
    call("/inbox/uploads", [{"code": "A", "name": "Ada"}, {"code": "B", "name": "Bob"}], **{"Idempotency-Key": "first"})
    call("/inbox/uploads", [{"code": "B", "name": "Bobby"}, {"name": "no code"}])
    run = settle("run")["run"]
    offered = call("/pull/invoices?limit=2")["records"]  # Invoice 2 stays unanswered, and invoice 3 is never offered.
    call("/ack/invoices", {"acks": [{"id": offered[0]["id"], "remote_id": "V-1"}]})
    return {"run_that_wrote_prices": run, "offered_invoice": offered[1]["id"]}


def leave_the_rest_open():
    replies.update({
        ("customers", 102): 422,  # Failed.
        ("orders", 2): HANG_UP,  # An update in doubt.
        ("orders", 3): HANG_UP,  # A create in doubt.
        ("orders", 4): HANG_UP,  # In doubt, and then edited.
        ("orders", 5): HANG_UP,  # In doubt, and then no longer desired.
        ("orders", 6): 202,  # Awaiting.
        ("orders", 7): 409,  # Waiting for a retry.
        ("orders", 8): 422,  # Failed.
        ("stock", 2): HANG_UP,  # A batch of three in doubt.
        ("payments", 2): KILL,  # An intent that outlives its run.
    })
    # Order 9 is invalid, order 10 waits for the failed customer, and the three new prices are held.
    sql("""INSERT INTO customers VALUES (102, 'Max');
           UPDATE orders SET total = 21 WHERE id = 2;
           INSERT INTO orders VALUES (3, 101, 30), (4, 101, 40), (5, 101, 50), (6, 101, 60), (7, 101, 70), (8, 101, 80),
                                     (9, 101, 'many'), (10, 102, 100);
           INSERT INTO stock VALUES (2, 6), (3, 7), (4, 8);
           INSERT INTO prices VALUES (3, 300), (4, 400), (5, 500)""")
    settle("run", code=1)

    # A paused reconciler scans and sends nothing. Order 11 is therefore never tried.
    sql("UPDATE orders SET total = 41 WHERE id = 4; DELETE FROM orders WHERE id = 5; INSERT INTO orders VALUES (11, 101, 110)")
    settle("pause", "orders")
    settle("run", "orders", code=1)
    settle("resume", "orders")

    sql("INSERT INTO payments VALUES (2, 20)")
    settle("run", "payments", code=-9)


def dump_ledger():
    if kind == "postgres":
        text = output("pg_dump", "--inserts", "--no-owner", "--schema=settle", sys.argv[3])
        return re.sub(r"^(--.*|\\.*)?\n", "", text, flags=re.M)  # Comments, psql's own commands and blank lines.
    pragmas = "".join(f"PRAGMA {name} = {sql('PRAGMA ' + name, 'ledger.db').strip()};\n" for name in ("application_id", "user_version"))
    return pragmas + sql(".dump", "ledger.db")


with tempfile.TemporaryDirectory() as home, http.server.HTTPServer(("127.0.0.1", 0), Remote) as remote:
    threading.Thread(target=remote.serve_forever, daemon=True).start()
    environment = {"LEDGER": sys.argv[3] if kind == "postgres" else "ledger.db", "http_proxy": f"http://127.0.0.1:{remote.server_port}"}
    shutil.copytree(HERE, home, dirs_exist_ok=True)
    settle("init")
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    server = start("serve", "--listen", f"127.0.0.1:{port}")
    try:
        time.sleep(2)
        facts = acknowledge_some()
        leave_the_rest_open()
    finally:
        server.terminate()
        server.wait()
    (HERE / f"{kind}.sql").write_text(dump_ledger())
    (HERE / f"{kind}.json").write_text(json.dumps(facts | {"requests": requests}, indent=1) + "\n")
    for name in ("shop", "accounts"):
        (HERE / f"{name}.sql").write_text(sql(".dump", f"{name}.db"))
    for reconciler in settle("status")["reconcilers"]:
        print(reconciler["name"], reconciler["open"])
