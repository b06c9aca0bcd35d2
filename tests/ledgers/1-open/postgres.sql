SET statement_timeout = 0;
SET lock_timeout = 0;
SET idle_in_transaction_session_timeout = 0;
SET client_encoding = 'UTF8';
SET standard_conforming_strings = on;
SELECT pg_catalog.set_config('search_path', '', false);
SET check_function_bodies = false;
SET xmloption = content;
SET client_min_messages = warning;
SET row_security = off;
CREATE SCHEMA settle;
COMMENT ON SCHEMA settle IS 'settle ledger, format 1';
CREATE FUNCTION settle.check_progress() RETURNS trigger
    LANGUAGE plpgsql
    AS $$
BEGIN
  IF EXISTS (
       SELECT 1 FROM changed c
       WHERE (SELECT last_change FROM change_set WHERE first_change <= c.id ORDER BY first_change DESC LIMIT 1) >= c.id
         AND (SELECT first_change <= c.id FROM open_change WHERE last_change >= c.id ORDER BY last_change LIMIT 1) IS NOT TRUE) THEN
    RAISE 'a change that is not open has no progress';
  END IF;
  RETURN NULL;
END $$;
CREATE FUNCTION settle.count_open() RETURNS trigger
    LANGUAGE plpgsql
    AS $$
BEGIN
  IF TG_OP = 'INSERT' AND EXISTS (
       SELECT 1 FROM changed c
       WHERE (SELECT o.first_change FROM open_change o WHERE o.last_change > c.last_change ORDER BY o.last_change LIMIT 1) <= c.last_change
          OR (SELECT o.last_change FROM open_change o WHERE o.last_change < c.last_change ORDER BY o.last_change DESC LIMIT 1) >= c.first_change) THEN
    RAISE 'a change cannot be open twice';
  END IF;
  UPDATE reconciler r SET open = open + CASE TG_OP WHEN 'INSERT' THEN c.changes ELSE -c.changes END
  FROM (SELECT last_change >> 40 AS id, sum(last_change - first_change + 1) AS changes FROM changed GROUP BY 1) c WHERE r.id = c.id;
  RETURN NULL;
END $$;
SET default_tablespace = '';
SET default_table_access_method = heap;
CREATE TABLE settle.arrival (
    inbox text NOT NULL COLLATE pg_catalog."C",
    key text NOT NULL COLLATE pg_catalog."C",
    upload bigint NOT NULL,
    "position" bigint NOT NULL,
    result text NOT NULL COLLATE pg_catalog."C",
    error text NOT NULL COLLATE pg_catalog."C",
    CONSTRAINT arrival_result_check CHECK (((result = 'stored'::text) OR (result = 'updated'::text) OR (result = 'repeat'::text) OR (result = 'stale'::text) OR (result = 'invalid'::text)))
);
CREATE TABLE settle.borrowed_content (
    change bigint NOT NULL,
    content bigint NOT NULL,
    CONSTRAINT borrowed_content_check CHECK ((content < change))
);
CREATE TABLE settle.caller (
    subject text NOT NULL COLLATE pg_catalog."C",
    client text NOT NULL COLLATE pg_catalog."C",
    kind text NOT NULL COLLATE pg_catalog."C",
    calls bigint NOT NULL,
    rows_requested bigint NOT NULL,
    rows_affected bigint NOT NULL,
    last_at bigint NOT NULL,
    unanswered_since bigint,
    CONSTRAINT caller_kind_check CHECK ((kind = ANY (ARRAY['pull'::text, 'ack'::text, 'upload'::text])))
);
CREATE TABLE settle.change_set (
    first_change bigint NOT NULL,
    last_change bigint NOT NULL,
    run bigint NOT NULL,
    found_at bigint NOT NULL,
    nonce bigint NOT NULL,
    columns text NOT NULL COLLATE pg_catalog."C",
    CONSTRAINT change_set_check CHECK ((last_change >= first_change))
);
CREATE TABLE settle.claim (
    reconciler bigint NOT NULL,
    run bigint NOT NULL,
    changes text NOT NULL
);
CREATE TABLE settle.connection (
    name text NOT NULL COLLATE pg_catalog."C",
    paused_at bigint,
    paused_until bigint,
    acknowledged_at bigint,
    CONSTRAINT connection_check CHECK (((paused_at IS NULL) = (paused_until IS NULL)))
);
CREATE TABLE settle.inbox (
    name text NOT NULL COLLATE pg_catalog."C",
    reading text NOT NULL COLLATE pg_catalog."C",
    read_through bigint NOT NULL
);
CREATE TABLE settle.inbox_record (
    id bigint NOT NULL,
    inbox text NOT NULL COLLATE pg_catalog."C",
    key text NOT NULL COLLATE pg_catalog."C",
    upload bigint NOT NULL,
    record text NOT NULL COLLATE pg_catalog."C"
);
CREATE TABLE settle.intent (
    id bigint NOT NULL,
    run bigint NOT NULL,
    idempotency_key text NOT NULL COLLATE pg_catalog."C",
    op text NOT NULL COLLATE pg_catalog."C",
    probe bigint NOT NULL,
    target text NOT NULL COLLATE pg_catalog."C",
    digest bigint NOT NULL,
    members text NOT NULL COLLATE pg_catalog."C",
    sent_at bigint NOT NULL,
    CONSTRAINT intent_members_check CHECK ((members <> ''::text))
);
CREATE TABLE settle.ledger (
    last_run bigint NOT NULL,
    moved bigint NOT NULL
);
CREATE TABLE settle.open_change (
    last_change bigint NOT NULL,
    first_change bigint NOT NULL,
    version bigint NOT NULL,
    op text NOT NULL COLLATE pg_catalog."C",
    content_back bigint NOT NULL,
    origin_back bigint NOT NULL,
    CONSTRAINT open_change_check CHECK (((first_change <= last_change) AND ((first_change >> 10) = (last_change >> 10)))),
    CONSTRAINT open_change_check1 CHECK ((origin_back >= content_back)),
    CONSTRAINT open_change_content_back_check CHECK ((content_back >= 0)),
    CONSTRAINT open_change_op_check CHECK (((op = 'create'::text) OR (op = 'update'::text) OR (op = 'delete'::text) OR (op = 'none'::text))),
    CONSTRAINT open_change_version_check CHECK ((version >= 0))
);
CREATE TABLE settle.pace (
    connection text NOT NULL COLLATE pg_catalog."C",
    request bigint NOT NULL,
    at bigint NOT NULL
);
CREATE TABLE settle.past_version (
    reconciler bigint NOT NULL,
    key text NOT NULL COLLATE pg_catalog."C",
    change bigint NOT NULL,
    version bigint NOT NULL,
    op text NOT NULL COLLATE pg_catalog."C",
    content bigint NOT NULL,
    ending text NOT NULL COLLATE pg_catalog."C",
    CONSTRAINT past_version_check CHECK (((change >> 40) = reconciler)),
    CONSTRAINT past_version_ending_check CHECK (((ending = 'remote'::text) OR (ending = ANY (ARRAY['baseline'::text, 'manual'::text, 'adopted'::text, 'superseded'::text, 'withdrawn'::text, 'skipped'::text])))),
    CONSTRAINT past_version_op_check CHECK (((op = 'create'::text) OR (op = 'update'::text) OR (op = 'delete'::text) OR (op = 'none'::text))),
    CONSTRAINT past_version_version_check CHECK ((version >= 0))
);
CREATE TABLE settle.payload (
    first_change bigint NOT NULL,
    size bigint NOT NULL,
    lines bytea NOT NULL,
    CONSTRAINT payload_size_check CHECK ((size > 0))
);
ALTER TABLE ONLY settle.payload ALTER COLUMN lines SET STORAGE EXTERNAL;
CREATE TABLE settle.progress (
    id bigint NOT NULL,
    reconciler bigint NOT NULL,
    early bigint NOT NULL,
    state text NOT NULL COLLATE pg_catalog."C",
    guard text NOT NULL COLLATE pg_catalog."C",
    cause text NOT NULL COLLATE pg_catalog."C",
    since bigint NOT NULL,
    due bigint,
    attempts bigint NOT NULL,
    request bigint NOT NULL,
    turn bigint NOT NULL,
    rests_in bigint NOT NULL,
    unanswered_since bigint,
    doubt bigint,
    earlier_doubt bigint NOT NULL,
    leaving bigint NOT NULL,
    approved bigint NOT NULL,
    prior_change bigint,
    prior_version bigint,
    prior_op text COLLATE pg_catalog."C",
    prior_content bigint,
    prior_digest bigint,
    CONSTRAINT progress_attempts_check CHECK ((attempts >= 0)),
    CONSTRAINT progress_check CHECK (((id >> 40) = reconciler)),
    CONSTRAINT progress_check1 CHECK ((turn >= request)),
    CONSTRAINT progress_check2 CHECK ((prior_change < id)),
    CONSTRAINT progress_check3 CHECK (((state = 'waiting'::text) OR (state = 'failed'::text) OR (state = 'invalid'::text) OR ((unanswered_since IS NOT NULL) AND (doubt IS NOT NULL)))),
    CONSTRAINT progress_check4 CHECK (((due IS NOT NULL) OR ((state <> 'waiting'::text) AND (state <> 'awaiting'::text)))),
    CONSTRAINT progress_check5 CHECK (((due IS NULL) OR (state <> 'invalid'::text))),
    CONSTRAINT progress_check6 CHECK (((prior_change IS NULL) = (((prior_version + prior_content) IS NULL) OR (prior_op IS NULL) OR (prior_digest IS NULL)))),
    CONSTRAINT progress_guard_check CHECK (((guard = 'none'::text) OR (guard = ANY (ARRAY['removals'::text, 'empty'::text, 'letter_case'::text, 'keyless'::text, 'redefined'::text, 'rekeyed'::text, 'history'::text, 'max_changes'::text, 'spelling'::text])))),
    CONSTRAINT progress_state_check CHECK (((state = 'waiting'::text) OR (state = 'in_doubt'::text) OR (state = 'failed'::text) OR (state = 'invalid'::text) OR (state = 'awaiting'::text)))
);
CREATE TABLE settle.reconciler (
    id bigint NOT NULL,
    name text NOT NULL COLLATE pg_catalog."C",
    desired_digest bigint,
    key_digest bigint,
    rules_digest bigint,
    watermark text DEFAULT ''::text NOT NULL COLLATE pg_catalog."C",
    swept_at bigint,
    desired bigint DEFAULT 0 NOT NULL,
    oldest_sent_at bigint,
    address text DEFAULT ''::text NOT NULL COLLATE pg_catalog."C",
    last_address text DEFAULT ''::text NOT NULL COLLATE pg_catalog."C",
    last_address_after bigint DEFAULT 0 NOT NULL,
    hold text DEFAULT 'none'::text NOT NULL COLLATE pg_catalog."C",
    paused_by text DEFAULT ''::text NOT NULL COLLATE pg_catalog."C",
    pruned_at bigint,
    pruned_through bigint DEFAULT 0 NOT NULL,
    answers bigint DEFAULT 0 NOT NULL,
    last_turn bigint DEFAULT 0 NOT NULL,
    open bigint DEFAULT 0 NOT NULL,
    CONSTRAINT reconciler_desired_check CHECK ((desired >= 0)),
    CONSTRAINT reconciler_hold_check CHECK ((hold = ANY (ARRAY['none'::text, 'address'::text, 'renamed'::text]))),
    CONSTRAINT reconciler_id_check CHECK (((id >= 1) AND (id <= 4194303))),
    CONSTRAINT reconciler_open_check CHECK ((open >= 0))
);
CREATE TABLE settle.record (
    reconciler bigint NOT NULL,
    key text NOT NULL COLLATE pg_catalog."C",
    seen bigint,
    change bigint NOT NULL,
    version bigint DEFAULT 1 NOT NULL,
    op text COLLATE pg_catalog."C",
    digest bigint,
    content bigint,
    origin bigint,
    ending text COLLATE pg_catalog."C",
    base bigint,
    base_digest bigint,
    doubt bigint,
    CONSTRAINT record_check CHECK (((change >> 40) = reconciler)),
    CONSTRAINT record_check1 CHECK (((op IS NULL) OR (op = 'update'::text) OR (op = 'none'::text) OR ((op = 'delete'::text) AND (content IS NOT NULL)))),
    CONSTRAINT record_check2 CHECK (((base IS NULL) = (base_digest IS NULL))),
    CONSTRAINT record_ending_check CHECK (((ending IS NULL) OR (ending = ANY (ARRAY['baseline'::text, 'manual'::text, 'adopted'::text, 'withdrawn'::text, 'skipped'::text]))))
);
CREATE TABLE settle.remote_id (
    origin bigint NOT NULL,
    value text NOT NULL COLLATE pg_catalog."C"
);
CREATE TABLE settle.request (
    id bigint NOT NULL,
    run bigint NOT NULL,
    idempotency_key text NOT NULL COLLATE pg_catalog."C",
    op text NOT NULL COLLATE pg_catalog."C",
    probe bigint NOT NULL,
    target text NOT NULL COLLATE pg_catalog."C",
    digest bigint NOT NULL,
    members text NOT NULL COLLATE pg_catalog."C",
    sent_at bigint NOT NULL,
    answered_at bigint NOT NULL,
    status bigint,
    headers text NOT NULL COLLATE pg_catalog."C",
    reply bytea NOT NULL,
    CONSTRAINT request_members_check CHECK ((members <> ''::text)),
    CONSTRAINT request_op_check CHECK (((op = 'create'::text) OR (op = 'update'::text) OR (op = 'delete'::text)))
);
CREATE TABLE settle.run_summary (
    reconciler bigint NOT NULL,
    run bigint NOT NULL,
    finished_at bigint NOT NULL,
    rows_requested bigint NOT NULL,
    acknowledged bigint NOT NULL,
    rows_affected bigint NOT NULL,
    problem text NOT NULL COLLATE pg_catalog."C",
    scanned_at bigint,
    in_step_at bigint,
    CONSTRAINT run_summary_acknowledged_check CHECK ((acknowledged >= 0)),
    CONSTRAINT run_summary_check CHECK (((rows_affected >= 0) AND (rows_affected <= acknowledged))),
    CONSTRAINT run_summary_rows_requested_check CHECK ((rows_requested >= 0))
);
CREATE TABLE settle.saved_rows (
    id bigint NOT NULL,
    reconciler bigint NOT NULL,
    run bigint NOT NULL,
    request bigint NOT NULL,
    earliest bigint NOT NULL,
    saved_at bigint NOT NULL,
    table_name text NOT NULL COLLATE pg_catalog."C",
    columns text NOT NULL COLLATE pg_catalog."C",
    lines text NOT NULL COLLATE pg_catalog."C"
);
CREATE TABLE settle.step (
    first_change bigint NOT NULL,
    request bigint NOT NULL,
    who text NOT NULL COLLATE pg_catalog."C",
    at bigint NOT NULL,
    what text NOT NULL COLLATE pg_catalog."C",
    last_change bigint NOT NULL,
    detail text NOT NULL COLLATE pg_catalog."C",
    CONSTRAINT step_check CHECK (((last_change >= first_change) AND ((last_change >> 7) = (first_change >> 7))))
);
CREATE TABLE settle.tally (
    reconciler bigint NOT NULL,
    is_total bigint NOT NULL,
    state text NOT NULL COLLATE pg_catalog."C",
    guard text NOT NULL COLLATE pg_catalog."C",
    stopped bigint NOT NULL,
    cause text NOT NULL COLLATE pg_catalog."C",
    changes bigint NOT NULL,
    CONSTRAINT tally_changes_check CHECK ((changes >= 0))
);
CREATE TABLE settle.token (
    name text NOT NULL,
    content text NOT NULL
);
CREATE TABLE settle.upload (
    id bigint NOT NULL,
    inbox text NOT NULL COLLATE pg_catalog."C",
    client text NOT NULL COLLATE pg_catalog."C",
    scope text NOT NULL COLLATE pg_catalog."C",
    received_at bigint NOT NULL,
    idempotency_key text NOT NULL COLLATE pg_catalog."C",
    digest text NOT NULL COLLATE pg_catalog."C",
    status bigint DEFAULT 0 NOT NULL,
    rows_requested bigint DEFAULT 0 NOT NULL,
    rows_affected bigint DEFAULT 0 NOT NULL,
    reply text DEFAULT ''::text NOT NULL COLLATE pg_catalog."C"
);
CREATE TABLE settle.upload_body (
    upload bigint NOT NULL,
    body bytea NOT NULL
);
INSERT INTO settle.arrival VALUES ('uploads', 'code=A', 1, 0, 'stored', '');
INSERT INTO settle.arrival VALUES ('uploads', 'code=B', 1, 1, 'stored', '');
INSERT INTO settle.arrival VALUES ('uploads', 'code=B', 2, 0, 'updated', '');
INSERT INTO settle.arrival VALUES ('uploads', '', 2, 1, 'invalid', 'code is part of the key, and is missing or empty');
INSERT INTO settle.borrowed_content VALUES (7696581394444, 7696581394438);
INSERT INTO settle.caller VALUES ('uploads', 'office', 'upload', 2, 4, 3, 1799083694135, NULL);
INSERT INTO settle.caller VALUES ('invoices', 'office', 'pull', 1, 2, 0, 1799083694235, NULL);
INSERT INTO settle.caller VALUES ('invoices', 'office', 'ack', 1, 1, 1, 1799083694238, NULL);
INSERT INTO settle.change_set VALUES (1099511627777, 1099511627777, 1, 1799083694167, 142110371416883607, '["id","amount"]');
INSERT INTO settle.change_set VALUES (3298534883329, 3298534883331, 1, 1799083694171, 818593659538448075, '["id","total"]');
INSERT INTO settle.change_set VALUES (2199023255553, 2199023255554, 1, 1799083694167, 1046318272003617250, '["code","name"]');
INSERT INTO settle.change_set VALUES (4398046511105, 4398046511105, 1, 1799083694201, 839879061965840016, '["id","units"]');
INSERT INTO settle.change_set VALUES (5497558138881, 5497558138882, 1, 1799083694202, 1058676067105308187, '["id","price"]');
INSERT INTO settle.change_set VALUES (6597069766657, 6597069766657, 1, 1799083694211, 405959740466306696, '["id","name"]');
INSERT INTO settle.change_set VALUES (7696581394433, 7696581394434, 1, 1799083694213, 38673344308671178, '["id","customer","total"]');
INSERT INTO settle.change_set VALUES (5497558138883, 5497558138885, 2, 1799083694274, 677292471360096035, '["id","price"]');
INSERT INTO settle.change_set VALUES (4398046511106, 4398046511108, 2, 1799083694275, 360898188614167166, '["id","units"]');
INSERT INTO settle.change_set VALUES (6597069766658, 6597069766658, 2, 1799083694285, 266998693813560869, '["id","name"]');
INSERT INTO settle.change_set VALUES (7696581394435, 7696581394443, 2, 1799083694288, 212773100072587841, '["id","customer","total"]');
INSERT INTO settle.change_set VALUES (7696581394444, 7696581394446, 3, 1799083694351, 121512596401970307, '["id","customer","total"]');
INSERT INTO settle.change_set VALUES (1099511627778, 1099511627778, 4, 1799083694407, 928936766568591123, '["id","amount"]');
INSERT INTO settle.claim VALUES (1, 4, '2');
INSERT INTO settle.connection VALUES ('remote', NULL, NULL, 1799083694193);
INSERT INTO settle.connection VALUES ('accounts', NULL, NULL, 1799083694197);
INSERT INTO settle.inbox VALUES ('uploads', 'code
$
', 2);
INSERT INTO settle.inbox_record VALUES (1, 'uploads', 'code=A', 1, '{"code":"A","name":"Ada"}');
INSERT INTO settle.inbox_record VALUES (2, 'uploads', 'code=B', 2, '{"code":"B","name":"Bobby"}');
INSERT INTO settle.intent VALUES (1099511627778, 4, 'bbfd3b40-ac65-4d53-8000-010000000002', 'create', 0, 'POST /payments', -5622078405087033657, '2', 1799083694417);
INSERT INTO settle.ledger VALUES (4, 0);
INSERT INTO settle.open_change VALUES (3298534883331, 3298534883330, 1, 'create', 0, 0);
INSERT INTO settle.open_change VALUES (5497558138885, 5497558138883, 1, 'create', 0, 0);
INSERT INTO settle.open_change VALUES (4398046511108, 4398046511106, 1, 'create', 0, 0);
INSERT INTO settle.open_change VALUES (6597069766658, 6597069766658, 1, 'create', 0, 0);
INSERT INTO settle.open_change VALUES (7696581394435, 7696581394435, 2, 'update', 0, 1);
INSERT INTO settle.open_change VALUES (7696581394442, 7696581394442, 0, 'none', 0, 0);
INSERT INTO settle.open_change VALUES (7696581394443, 7696581394443, 1, 'create', 0, 0);
INSERT INTO settle.open_change VALUES (7696581394436, 7696581394436, 1, 'create', 0, 0);
INSERT INTO settle.open_change VALUES (7696581394441, 7696581394439, 1, 'create', 0, 0);
INSERT INTO settle.open_change VALUES (7696581394444, 7696581394444, 2, 'delete', 6, 6);
INSERT INTO settle.open_change VALUES (7696581394445, 7696581394445, 2, 'create', 0, 8);
INSERT INTO settle.open_change VALUES (7696581394446, 7696581394446, 1, 'create', 0, 0);
INSERT INTO settle.open_change VALUES (1099511627778, 1099511627778, 1, 'create', 0, 0);
INSERT INTO settle.past_version VALUES (7, 'id=2', 7696581394434, 1, 'create', 7696581394434, 'remote');
INSERT INTO settle.past_version VALUES (7, 'id=4', 7696581394437, 1, 'create', 7696581394437, 'superseded');
INSERT INTO settle.past_version VALUES (7, 'id=5', 7696581394438, 1, 'create', 7696581394438, 'superseded');
INSERT INTO settle.payload VALUES (1099511627777, 9, '\x9069643d311f31093130');
INSERT INTO settle.payload VALUES (3298534883329, 29, '\xf00e69643d311f310931300a69643d321f320932300a69643d331f33093330');
INSERT INTO settle.payload VALUES (2199023255553, 35, '\xf102636f64653d411f2241220922416461220a1100d0421f2242220922426f62627922');
INSERT INTO settle.payload VALUES (4398046511105, 8, '\x8069643d311f310935');
INSERT INTO settle.payload VALUES (5497558138881, 21, '\xf00669643d311f31093130300a69643d321f3209323030');
INSERT INTO settle.payload VALUES (6597069766657, 17, '\xf00269643d3130311f31303109225a6fc3ab22');
INSERT INTO settle.payload VALUES (7696581394433, 29, '\xf00e69643d311f310931303109372e35300a69643d321f3209313031093230');
INSERT INTO settle.payload VALUES (5497558138883, 32, '\xf20469643d331f33093330300a69643d341f3409340b0070351f3509353030');
INSERT INTO settle.payload VALUES (4398046511106, 26, '\xf00b69643d321f3209360a69643d331f3309370a69643d341f340938');
INSERT INTO settle.payload VALUES (6597069766658, 16, '\xf00169643d3130321f31303209224d617822');
INSERT INTO settle.payload VALUES (7696581394435, 183, '\xf10569643d321f32093130310932310a69643d331f330e002033300e0031341f340e0011340e0031351f350e0011350e0031361f360e0011360e0031371f370e0011370e0031381f380e0011380e0031391f390e00f201226d616e7922097b22746f74616c223a0800f014206973206e6f74206120646563696d616c207375636820617320313233342e3530227d8b00d031301f31300931303209313030');
INSERT INTO settle.payload VALUES (7696581394445, 30, '\xf00f69643d341f34093130310934310a69643d31311f31310931303109313130');
INSERT INTO settle.payload VALUES (1099511627778, 9, '\x9069643d321f32093230');
INSERT INTO settle.progress VALUES (3298534883330, 3, 0, 'awaiting', 'none', 'offered to office', 1799083694171, 4952683694231, 1, 3298534883329, 3298534883329, 0, 1799083694231, 3298534883330, 0, 0, 0, NULL, NULL, NULL, NULL, NULL);
INSERT INTO settle.progress VALUES (5497558138883, 5, 0, 'waiting', 'max_changes', '', 1799083694274, 1799083694274, 0, 0, 0, 0, NULL, NULL, 0, 0, 0, NULL, NULL, NULL, NULL, NULL);
INSERT INTO settle.progress VALUES (5497558138884, 5, 0, 'waiting', 'max_changes', '', 1799083694274, 1799083694274, 0, 0, 0, 0, NULL, NULL, 0, 0, 0, NULL, NULL, NULL, NULL, NULL);
INSERT INTO settle.progress VALUES (5497558138885, 5, 0, 'waiting', 'max_changes', '', 1799083694274, 1799083694274, 0, 0, 0, 0, NULL, NULL, 0, 0, 0, NULL, NULL, NULL, NULL, NULL);
INSERT INTO settle.progress VALUES (4398046511106, 4, 0, 'in_doubt', 'none', 'the connection closed before a reply came', 1799083694275, 1799083694282, 1, 4398046511106, 4398046511106, 0, 1799083694281, 4398046511106, 0, 0, 0, NULL, NULL, NULL, NULL, NULL);
INSERT INTO settle.progress VALUES (4398046511107, 4, 0, 'in_doubt', 'none', 'the connection closed before a reply came', 1799083694275, 1799083694282, 1, 4398046511106, 4398046511106, 0, 1799083694281, 4398046511107, 0, 0, 0, NULL, NULL, NULL, NULL, NULL);
INSERT INTO settle.progress VALUES (4398046511108, 4, 0, 'in_doubt', 'none', 'the connection closed before a reply came', 1799083694275, 1799083694282, 1, 4398046511106, 4398046511106, 0, 1799083694281, 4398046511108, 0, 0, 0, NULL, NULL, NULL, NULL, NULL);
INSERT INTO settle.progress VALUES (7696581394442, 7, 0, 'invalid', 'none', 'total is not a decimal such as 1234.50', 1799083694288, NULL, 0, 0, 0, 0, NULL, NULL, 0, 0, 0, NULL, NULL, NULL, NULL, NULL);
INSERT INTO settle.progress VALUES (6597069766658, 6, 0, 'failed', 'none', 'HTTP 422: {"ok": false}', 1799083694285, NULL, 1, 6597069766658, 6597069766658, 0, NULL, NULL, 0, 0, 0, NULL, NULL, NULL, NULL, NULL);
INSERT INTO settle.progress VALUES (7696581394435, 7, 0, 'in_doubt', 'none', 'the connection closed before a reply came', 1799083694288, 1799083694296, 1, 7696581394435, 7696581394435, 0, 1799083694296, 7696581394435, 0, 0, 0, NULL, NULL, NULL, NULL, NULL);
INSERT INTO settle.progress VALUES (7696581394436, 7, 0, 'in_doubt', 'none', 'the connection closed before a reply came', 1799083694288, 1799083694297, 1, 7696581394436, 7696581394436, 0, 1799083694297, 7696581394436, 0, 0, 0, NULL, NULL, NULL, NULL, NULL);
INSERT INTO settle.progress VALUES (7696581394443, 7, 0, 'waiting', 'none', 'waits for the record that it needs in ''customers'' to be acknowledged', 1799083694288, 1799083694288, 0, 0, 0, 0, NULL, NULL, 0, 0, 0, NULL, NULL, NULL, NULL, NULL);
INSERT INTO settle.progress VALUES (7696581394439, 7, 0, 'awaiting', 'none', 'HTTP 202: {"ok": false}', 1799083694288, 4952683694299, 1, 7696581394439, 7696581394439, 0, 1799083694299, 7696581394439, 0, 0, 0, NULL, NULL, NULL, NULL, NULL);
INSERT INTO settle.progress VALUES (7696581394440, 7, 0, 'waiting', 'none', 'HTTP 409: {"ok": false}', 1799083694288, 1799083694300, 1, 7696581394440, 7696581394440, 0, NULL, NULL, 0, 0, 0, NULL, NULL, NULL, NULL, NULL);
INSERT INTO settle.progress VALUES (7696581394441, 7, 0, 'failed', 'none', 'HTTP 422: {"ok": false}', 1799083694288, NULL, 1, 7696581394441, 7696581394441, 0, NULL, NULL, 0, 0, 0, NULL, NULL, NULL, NULL, NULL);
INSERT INTO settle.progress VALUES (7696581394445, 7, 1, 'in_doubt', 'none', 'the connection closed before a reply came', 1799083694288, 1799083694351, 1, 7696581394437, 7696581394437, 0, 1799083694297, 7696581394437, 0, 0, 0, 7696581394437, 1, 'create', 7696581394437, 5730008786731961961);
INSERT INTO settle.progress VALUES (7696581394444, 7, 1, 'in_doubt', 'none', 'the connection closed before a reply came', 1799083694288, 1799083694351, 1, 7696581394438, 7696581394438, 0, 1799083694298, 7696581394438, 0, 0, 0, 7696581394438, 1, 'create', 7696581394438, 37191829942483032);
INSERT INTO settle.reconciler VALUES (4, 'stock', 1203172069686457744, 3493076944361656623, 3270581122981115256, '		
0', 1799083694275, 4, NULL, '10d8eb39449320b2c5808410ff44ca02e3633416d46f60d42077b9e0051c2d17', '10d8eb39449320b2c5808410ff44ca02e3633416d46f60d42077b9e0051c2d17', 4398046511104, 'none', '', NULL, 0, 1, 0, 3);
INSERT INTO settle.reconciler VALUES (6, 'customers', 9153612242872814934, 3493076944361656623, -2768256499290009947, '		
0', 1799083694285, 2, NULL, '10d8eb39449320b2c5808410ff44ca02e3633416d46f60d42077b9e0051c2d17', '10d8eb39449320b2c5808410ff44ca02e3633416d46f60d42077b9e0051c2d17', 6597069766656, 'none', '', NULL, 0, 1, 0, 1);
INSERT INTO settle.reconciler VALUES (7, 'orders', 8925841078331315172, 3493076944361656623, -7555708211680063596, '		
0', 1799083694351, 10, NULL, '10d8eb39449320b2c5808410ff44ca02e3633416d46f60d42077b9e0051c2d17', '10d8eb39449320b2c5808410ff44ca02e3633416d46f60d42077b9e0051c2d17', 7696581394432, 'none', '', NULL, 0, 1, 0, 10);
INSERT INTO settle.reconciler VALUES (1, 'payments', 532246372913415705, 3493076944361656623, 5393374051527497576, '		
0', 1799083694407, 2, NULL, '10d8eb39449320b2c5808410ff44ca02e3633416d46f60d42077b9e0051c2d17', '10d8eb39449320b2c5808410ff44ca02e3633416d46f60d42077b9e0051c2d17', 1099511627776, 'none', '', NULL, 0, 1, 0, 1);
INSERT INTO settle.reconciler VALUES (2, 'contacts', -1832939103089864869, 359381487362863122, -5788788253224190367, '		
0', 1799083694265, 2, NULL, 'aac9a47cf038189e06266a1cc4f2df50d8d82033312742467e9ba007d58018b7', 'aac9a47cf038189e06266a1cc4f2df50d8d82033312742467e9ba007d58018b7', 2199023255552, 'none', '', NULL, 0, 1, 0, 0);
INSERT INTO settle.reconciler VALUES (3, 'invoices', 8372747600670547235, 3493076944361656623, 3270065519604287156, '		
0', 1799083694267, 3, NULL, '42cdb9bd23da06879d9396b1e82f984d3f878ac5a1ab04ed8a9090ec3cda6261', '42cdb9bd23da06879d9396b1e82f984d3f878ac5a1ab04ed8a9090ec3cda6261', 3298534883328, 'none', '', NULL, 0, 2, 3298534883329, 2);
INSERT INTO settle.reconciler VALUES (5, 'prices', -3022040969908109581, 3493076944361656623, 4151552228431414408, '		
0', 1799083694274, 5, NULL, 'aac9a47cf038189e06266a1cc4f2df50d8d82033312742467e9ba007d58018b7', 'aac9a47cf038189e06266a1cc4f2df50d8d82033312742467e9ba007d58018b7', 5497558138880, 'none', '', NULL, 0, 1, 0, 3);
INSERT INTO settle.record VALUES (1, 'id=1', 190604030222298055, 1099511627777, 1, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO settle.record VALUES (3, 'id=1', -4575439836529442855, 3298534883329, 1, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO settle.record VALUES (3, 'id=2', 6785183406871057803, 3298534883330, 1, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO settle.record VALUES (3, 'id=3', 4299927484646818342, 3298534883331, 1, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO settle.record VALUES (2, 'code=A', -6724864985124964140, 2199023255553, 1, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO settle.record VALUES (2, 'code=B', 7782058282210273261, 2199023255554, 1, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO settle.record VALUES (4, 'id=1', 4707475348566136668, 4398046511105, 1, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO settle.record VALUES (5, 'id=1', 4644578251308626566, 5497558138881, 1, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO settle.record VALUES (5, 'id=2', 751338801652099115, 5497558138882, 1, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO settle.record VALUES (6, 'id=101', 8183751901137696865, 6597069766657, 1, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO settle.record VALUES (7, 'id=1', -6998697031407349999, 7696581394433, 1, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO settle.record VALUES (5, 'id=3', -6102435428517078363, 5497558138883, 1, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO settle.record VALUES (5, 'id=4', 5387504414285729439, 5497558138884, 1, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO settle.record VALUES (5, 'id=5', -2442860637574283073, 5497558138885, 1, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO settle.record VALUES (4, 'id=2', -1103754333521442803, 4398046511106, 1, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO settle.record VALUES (4, 'id=3', 8050588341308317120, 4398046511107, 1, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO settle.record VALUES (4, 'id=4', -7421275783048568418, 4398046511108, 1, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO settle.record VALUES (6, 'id=102', -2112380520364646448, 6597069766658, 1, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO settle.record VALUES (7, 'id=10', 459972365021728733, 7696581394443, 1, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO settle.record VALUES (7, 'id=2', -929414353400617605, 7696581394435, 2, 'update', NULL, NULL, 7696581394434, NULL, 7696581394434, -5232591454133735245, NULL);
INSERT INTO settle.record VALUES (7, 'id=3', -7717847376357974706, 7696581394436, 1, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO settle.record VALUES (7, 'id=6', 6513445100652374906, 7696581394439, 1, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO settle.record VALUES (7, 'id=7', 7757976625962274626, 7696581394440, 1, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO settle.record VALUES (7, 'id=8', -7325314864192958083, 7696581394441, 1, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO settle.record VALUES (7, 'id=9', -319265941355320529, 7696581394442, 0, 'none', NULL, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO settle.record VALUES (7, 'id=11', -8123178669486429612, 7696581394446, 1, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO settle.record VALUES (7, 'id=4', -4075272942182672602, 7696581394445, 2, NULL, NULL, NULL, 7696581394437, NULL, NULL, NULL, 7696581394437);
INSERT INTO settle.record VALUES (7, 'id=5', NULL, 7696581394444, 2, 'delete', 0, 7696581394438, 7696581394438, NULL, NULL, NULL, 7696581394438);
INSERT INTO settle.record VALUES (1, 'id=2', 3088152709960785923, 1099511627778, 1, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO settle.remote_id VALUES (1099511627777, '"OLD-1"');
INSERT INTO settle.remote_id VALUES (6597069766657, '"OLD-101"');
INSERT INTO settle.remote_id VALUES (7696581394433, '"OLD-1"');
INSERT INTO settle.remote_id VALUES (7696581394434, '"OLD-2"');
INSERT INTO settle.remote_id VALUES (3298534883329, '"V-1"');
INSERT INTO settle.request VALUES (1099511627777, 1, '8719ae21-14b8-4a35-8000-010000000001', 'create', 0, 'POST /payments', -6016625310846738155, '1', 1799083694189, 1799083694193, 200, '', '\x7b226f6b223a20747275652c20226964223a20224f4c442d31227d');
INSERT INTO settle.request VALUES (2199023255553, 1, '7b69e43e-323e-47f4-8000-020000000001', 'create', 0, 'UPSERT contacts', -2495131750637578284, '1-2', 1799083694189, 1799083694197, 0, '', '\x636f6d6d69747465642032206f662032');
INSERT INTO settle.request VALUES (4398046511105, 1, 'b40bb389-0ca5-4c3b-8000-040000000001', 'create', 0, 'POST /stock', 2773077616882017757, '1', 1799083694209, 1799083694209, 200, '', '\x5b7b226964223a20312c20226f6b223a20747275657d5d');
INSERT INTO settle.request VALUES (5497558138881, 1, 'db5a5978-8bc6-4ba9-8000-050000000001', 'create', 0, 'UPSERT prices', -1021380117825326906, '1-2', 1799083694208, 1799083694214, 0, '', '\x636f6d6d69747465642032206f662032');
INSERT INTO settle.request VALUES (6597069766657, 1, '4c9945ff-bea9-4b03-8000-060000000001', 'create', 0, 'POST /customers', -2724644049153901836, '1', 1799083694219, 1799083694219, 200, '', '\x7b226f6b223a20747275652c20226964223a20224f4c442d313031227d');
INSERT INTO settle.request VALUES (7696581394433, 1, '8f74c764-033a-4efd-8000-070000000001', 'create', 0, 'POST /orders', 5057242006809533818, '1', 1799083694222, 1799083694222, 200, '', '\x7b226f6b223a20747275652c20226964223a20224f4c442d31227d');
INSERT INTO settle.request VALUES (7696581394434, 1, '8f74c764-033a-4efd-8000-070000000002', 'create', 0, 'POST /orders', 1007449607917433278, '2', 1799083694223, 1799083694224, 200, '', '\x7b226f6b223a20747275652c20226964223a20224f4c442d32227d');
INSERT INTO settle.request VALUES (4398046511106, 2, '632104fc-dfad-4224-8000-040000000002', 'create', 0, 'POST /stock', 3454595609075283408, '2-4', 1799083694281, 1799083694282, NULL, '', '\x74686520636f6e6e656374696f6e20636c6f736564206265666f72652061207265706c792063616d65');
INSERT INTO settle.request VALUES (6597069766658, 2, '6dfb2231-beaa-4f61-8000-060000000002', 'create', 0, 'POST /customers', 2751823354909440763, '2', 1799083694293, 1799083694293, 422, '', '\x7b226f6b223a2066616c73657d');
INSERT INTO settle.request VALUES (7696581394435, 2, '56799518-a6f2-4068-8000-070000000003', 'update', 0, 'PUT /orders/OLD-2', -965494232622718902, '3', 1799083694296, 1799083694296, NULL, '', '\x74686520636f6e6e656374696f6e20636c6f736564206265666f72652061207265706c792063616d65');
INSERT INTO settle.request VALUES (7696581394436, 2, '56799518-a6f2-4068-8000-070000000004', 'create', 0, 'POST /orders', 275280551780875192, '4', 1799083694297, 1799083694297, NULL, '', '\x74686520636f6e6e656374696f6e20636c6f736564206265666f72652061207265706c792063616d65');
INSERT INTO settle.request VALUES (7696581394437, 2, '56799518-a6f2-4068-8000-070000000005', 'create', 0, 'POST /orders', 8008352852938523636, '5', 1799083694297, 1799083694298, NULL, '', '\x74686520636f6e6e656374696f6e20636c6f736564206265666f72652061207265706c792063616d65');
INSERT INTO settle.request VALUES (7696581394438, 2, '56799518-a6f2-4068-8000-070000000006', 'create', 0, 'POST /orders', 2823872462223499611, '6', 1799083694298, 1799083694299, NULL, '', '\x74686520636f6e6e656374696f6e20636c6f736564206265666f72652061207265706c792063616d65');
INSERT INTO settle.request VALUES (7696581394439, 2, '56799518-a6f2-4068-8000-070000000007', 'create', 0, 'POST /orders', 3811933921119534913, '7', 1799083694299, 1799083694299, 202, '', '\x7b226f6b223a2066616c73657d');
INSERT INTO settle.request VALUES (7696581394440, 2, '56799518-a6f2-4068-8000-070000000008', 'create', 0, 'POST /orders', -5887671710967753756, '8', 1799083694300, 1799083694300, 409, '', '\x7b226f6b223a2066616c73657d');
INSERT INTO settle.request VALUES (7696581394441, 2, '56799518-a6f2-4068-8000-070000000009', 'create', 0, 'POST /orders', -8144523511984981903, '9', 1799083694300, 1799083694301, 422, '', '\x7b226f6b223a2066616c73657d');
INSERT INTO settle.run_summary VALUES (1, 1, 1799083694197, 1, 1, 1, '', 1799083694167, 1799083694197);
INSERT INTO settle.run_summary VALUES (2, 1, 1799083694198, 2, 2, 2, '', 1799083694167, 1799083694198);
INSERT INTO settle.run_summary VALUES (4, 1, 1799083694210, 1, 1, 1, '', 1799083694201, 1799083694210);
INSERT INTO settle.run_summary VALUES (5, 1, 1799083694216, 2, 2, 2, '', 1799083694202, 1799083694216);
INSERT INTO settle.run_summary VALUES (6, 1, 1799083694220, 1, 1, 1, '', 1799083694211, 1799083694220);
INSERT INTO settle.run_summary VALUES (7, 1, 1799083694224, 2, 2, 2, '', 1799083694213, 1799083694224);
INSERT INTO settle.run_summary VALUES (2, 2, 1799083694270, 0, 0, 0, '', 1799083694265, 1799083694270);
INSERT INTO settle.run_summary VALUES (3, 2, 1799083694270, 0, 0, 0, '', 1799083694267, 1799083694270);
INSERT INTO settle.run_summary VALUES (1, 2, 1799083694273, 0, 0, 0, '', 1799083694266, 1799083694273);
INSERT INTO settle.run_summary VALUES (4, 2, 1799083694284, 3, 0, 0, '', 1799083694275, 1799083694210);
INSERT INTO settle.run_summary VALUES (5, 2, 1799083694287, 0, 0, 0, '', 1799083694274, 1799083694216);
INSERT INTO settle.run_summary VALUES (6, 2, 1799083694294, 1, 0, 0, '', 1799083694285, 1799083694220);
INSERT INTO settle.run_summary VALUES (7, 2, 1799083694302, 7, 0, 0, '', 1799083694288, 1799083694224);
INSERT INTO settle.run_summary VALUES (7, 3, 1799083694362, 0, 0, 0, 'paused by root at 2027-01-04T17:28:14Z; `settle resume orders` restarts it', 1799083694351, 1799083694224);
INSERT INTO settle.saved_rows VALUES (1, 2, 1, 2199023255553, 2199023255553, 1799083694189, 'contacts', '["code","name"]', '2199023255553-4263958223484142040
21990232555543336385451164633294');
INSERT INTO settle.saved_rows VALUES (2, 5, 1, 5497558138881, 5497558138881, 1799083694208, 'prices', '["id","price"]', '549755813888176577825598866717651	99
5497558138882-9147559024350859062');
INSERT INTO settle.step VALUES (1099511627777, 1099511627777, '', 1799083694193, 'acknowledged', 1099511627777, '');
INSERT INTO settle.step VALUES (2199023255553, 2199023255553, '', 1799083694197, 'acknowledged', 2199023255554, '');
INSERT INTO settle.step VALUES (4398046511105, 4398046511105, '', 1799083694209, 'acknowledged', 4398046511105, '');
INSERT INTO settle.step VALUES (5497558138881, 5497558138881, '', 1799083694214, 'acknowledged', 5497558138882, '');
INSERT INTO settle.step VALUES (6597069766657, 6597069766657, '', 1799083694219, 'acknowledged', 6597069766657, '');
INSERT INTO settle.step VALUES (7696581394433, 7696581394433, '', 1799083694222, 'acknowledged', 7696581394433, '');
INSERT INTO settle.step VALUES (7696581394434, 7696581394434, '', 1799083694224, 'acknowledged', 7696581394434, '');
INSERT INTO settle.step VALUES (3298534883329, 0, 'office', 1799083694231, 'offered', 3298534883330, '');
INSERT INTO settle.step VALUES (3298534883329, 0, 'office', 1799083694236, 'acknowledged', 3298534883329, '');
INSERT INTO settle.step VALUES (4398046511106, 4398046511106, '', 1799083694282, 'in_doubt', 4398046511108, 'the connection closed before a reply came');
INSERT INTO settle.step VALUES (6597069766658, 6597069766658, '', 1799083694293, 'refused', 6597069766658, 'HTTP 422: {"ok": false}');
INSERT INTO settle.step VALUES (7696581394435, 7696581394435, '', 1799083694296, 'in_doubt', 7696581394435, 'the connection closed before a reply came');
INSERT INTO settle.step VALUES (7696581394436, 7696581394436, '', 1799083694297, 'in_doubt', 7696581394436, 'the connection closed before a reply came');
INSERT INTO settle.step VALUES (7696581394437, 7696581394437, '', 1799083694298, 'in_doubt', 7696581394437, 'the connection closed before a reply came');
INSERT INTO settle.step VALUES (7696581394438, 7696581394438, '', 1799083694299, 'in_doubt', 7696581394438, 'the connection closed before a reply came');
INSERT INTO settle.step VALUES (7696581394439, 7696581394439, '', 1799083694299, 'accepted', 7696581394439, 'HTTP 202: {"ok": false}');
INSERT INTO settle.step VALUES (7696581394440, 7696581394440, '', 1799083694300, 'retry', 7696581394440, 'HTTP 409: {"ok": false}');
INSERT INTO settle.step VALUES (7696581394441, 7696581394441, '', 1799083694301, 'refused', 7696581394441, 'HTTP 422: {"ok": false}');
INSERT INTO settle.tally VALUES (3, 0, 'awaiting', 'none', 0, 'offered to office', 1);
INSERT INTO settle.tally VALUES (3, 1, 'awaiting', 'none', 0, '', 1);
INSERT INTO settle.tally VALUES (5, 0, 'waiting', 'max_changes', 0, '', 3);
INSERT INTO settle.tally VALUES (5, 1, 'waiting', 'max_changes', 0, '', 3);
INSERT INTO settle.tally VALUES (4, 0, 'in_doubt', 'none', 0, 'the connection closed before a reply came', 3);
INSERT INTO settle.tally VALUES (4, 1, 'in_doubt', 'none', 0, '', 3);
INSERT INTO settle.tally VALUES (7, 0, 'invalid', 'none', 1, 'total is not a decimal such as 1234.50', 1);
INSERT INTO settle.tally VALUES (7, 1, 'invalid', 'none', 1, '', 1);
INSERT INTO settle.tally VALUES (6, 0, 'failed', 'none', 1, 'HTTP 422: {"ok": false}', 1);
INSERT INTO settle.tally VALUES (6, 1, 'failed', 'none', 1, '', 1);
INSERT INTO settle.tally VALUES (7, 0, 'waiting', 'none', 0, 'waits for the record that it needs in ''customers'' to be acknowledged', 1);
INSERT INTO settle.tally VALUES (7, 0, 'awaiting', 'none', 0, 'HTTP 202: {"ok": false}', 1);
INSERT INTO settle.tally VALUES (7, 1, 'awaiting', 'none', 0, '', 1);
INSERT INTO settle.tally VALUES (7, 0, 'waiting', 'none', 0, 'HTTP 409: {"ok": false}', 1);
INSERT INTO settle.tally VALUES (7, 1, 'waiting', 'none', 0, '', 2);
INSERT INTO settle.tally VALUES (7, 0, 'failed', 'none', 1, 'HTTP 422: {"ok": false}', 1);
INSERT INTO settle.tally VALUES (7, 1, 'failed', 'none', 1, '', 1);
INSERT INTO settle.tally VALUES (7, 0, 'in_doubt', 'none', 0, 'the connection closed before a reply came', 4);
INSERT INTO settle.tally VALUES (7, 1, 'in_doubt', 'none', 0, '', 4);
INSERT INTO settle.upload VALUES (1, 'uploads', 'office', '{}', 1799083694127, 'first', '776cdf204ac595365cd146356cc701a69eb5f79c2aeed7be8c03224228bc6d65', 200, 2, 2, '{"rows_requested": 2, "rows_affected": 2, "upload": 1, "results": [{"position":0,"result":"stored","error":null},{"position":1,"result":"stored","error":null}]}
');
INSERT INTO settle.upload VALUES (2, 'uploads', 'office', '{}', 1799083694135, '', '751df04b5efa9f23141c9d753ce5d322b61cad3a409804dd3256487b292ffe7d', 207, 2, 1, '{"rows_requested": 2, "rows_affected": 1, "upload": 2, "results": [{"position":0,"result":"updated","error":null},{"position":1,"result":"invalid","error":"code is part of the key, and is missing or empty"}]}
');
INSERT INTO settle.upload_body VALUES (1, '\x5b7b22636f6465223a202241222c20226e616d65223a2022416461227d2c207b22636f6465223a202242222c20226e616d65223a2022426f62227d5d');
INSERT INTO settle.upload_body VALUES (2, '\x5b7b22636f6465223a202242222c20226e616d65223a2022426f626279227d2c207b226e616d65223a20226e6f20636f6465227d5d');
ALTER TABLE ONLY settle.arrival
    ADD CONSTRAINT arrival_pkey PRIMARY KEY (inbox, key, upload, "position");
ALTER TABLE ONLY settle.borrowed_content
    ADD CONSTRAINT borrowed_content_pkey PRIMARY KEY (change);
ALTER TABLE ONLY settle.caller
    ADD CONSTRAINT caller_pkey PRIMARY KEY (subject, client, kind);
ALTER TABLE ONLY settle.change_set
    ADD CONSTRAINT change_set_pkey PRIMARY KEY (first_change);
ALTER TABLE ONLY settle.claim
    ADD CONSTRAINT claim_pkey PRIMARY KEY (reconciler, run);
ALTER TABLE ONLY settle.connection
    ADD CONSTRAINT connection_pkey PRIMARY KEY (name);
ALTER TABLE ONLY settle.inbox
    ADD CONSTRAINT inbox_pkey PRIMARY KEY (name);
ALTER TABLE ONLY settle.inbox_record
    ADD CONSTRAINT inbox_record_inbox_key_key UNIQUE (inbox, key);
ALTER TABLE ONLY settle.inbox_record
    ADD CONSTRAINT inbox_record_pkey PRIMARY KEY (id);
ALTER TABLE ONLY settle.intent
    ADD CONSTRAINT intent_pkey PRIMARY KEY (id);
ALTER TABLE ONLY settle.open_change
    ADD CONSTRAINT open_change_pkey PRIMARY KEY (last_change);
ALTER TABLE ONLY settle.pace
    ADD CONSTRAINT pace_pkey PRIMARY KEY (connection, request);
ALTER TABLE ONLY settle.past_version
    ADD CONSTRAINT past_version_pkey PRIMARY KEY (reconciler, key, change);
ALTER TABLE ONLY settle.payload
    ADD CONSTRAINT payload_pkey PRIMARY KEY (first_change);
ALTER TABLE ONLY settle.progress
    ADD CONSTRAINT progress_pkey PRIMARY KEY (id);
ALTER TABLE ONLY settle.reconciler
    ADD CONSTRAINT reconciler_name_key UNIQUE (name);
ALTER TABLE ONLY settle.reconciler
    ADD CONSTRAINT reconciler_pkey PRIMARY KEY (id);
ALTER TABLE ONLY settle.record
    ADD CONSTRAINT record_pkey PRIMARY KEY (reconciler, key);
ALTER TABLE ONLY settle.remote_id
    ADD CONSTRAINT remote_id_pkey PRIMARY KEY (origin);
ALTER TABLE ONLY settle.request
    ADD CONSTRAINT request_pkey PRIMARY KEY (id);
ALTER TABLE ONLY settle.run_summary
    ADD CONSTRAINT run_summary_pkey PRIMARY KEY (reconciler, run);
ALTER TABLE ONLY settle.saved_rows
    ADD CONSTRAINT saved_rows_pkey PRIMARY KEY (id);
ALTER TABLE ONLY settle.step
    ADD CONSTRAINT step_pkey PRIMARY KEY (first_change, request, who, at, what, last_change);
ALTER TABLE ONLY settle.tally
    ADD CONSTRAINT tally_pkey PRIMARY KEY (reconciler, is_total, state, guard, stopped, cause);
ALTER TABLE ONLY settle.token
    ADD CONSTRAINT token_pkey PRIMARY KEY (name);
ALTER TABLE ONLY settle.upload_body
    ADD CONSTRAINT upload_body_pkey PRIMARY KEY (upload);
ALTER TABLE ONLY settle.upload
    ADD CONSTRAINT upload_pkey PRIMARY KEY (id);
CREATE INDEX arrival_invalid ON settle.arrival USING btree (inbox, upload, "position") WHERE (result = 'invalid'::text);
CREATE INDEX arrival_upload ON settle.arrival USING btree (upload);
CREATE INDEX change_set_age ON settle.change_set USING btree (((first_change >> 40)), found_at);
CREATE INDEX inbox_record_upload ON settle.inbox_record USING btree (upload);
CREATE INDEX pace_age ON settle.pace USING btree (connection, at);
CREATE INDEX progress_age ON settle.progress USING btree (reconciler, since);
CREATE UNIQUE INDEX progress_prior ON settle.progress USING btree (prior_change) WHERE (prior_change IS NOT NULL);
CREATE INDEX progress_queue ON settle.progress USING btree (reconciler, early, turn, id) WHERE ((due IS NOT NULL) AND (guard = 'none'::text));
CREATE INDEX saved_rows_change ON settle.saved_rows USING btree (reconciler, earliest);
CREATE INDEX saved_rows_run ON settle.saved_rows USING btree (reconciler, run, id);
CREATE INDEX tally_size ON settle.tally USING btree (reconciler, changes) WHERE (is_total = 0);
CREATE UNIQUE INDEX upload_key ON settle.upload USING btree (inbox, client, idempotency_key) WHERE (idempotency_key <> ''::text);
CREATE INDEX upload_order ON settle.upload USING btree (inbox, id);
CREATE TRIGGER open_in AFTER INSERT ON settle.open_change REFERENCING NEW TABLE AS changed FOR EACH STATEMENT EXECUTE FUNCTION settle.count_open();
CREATE TRIGGER open_out AFTER DELETE ON settle.open_change REFERENCING OLD TABLE AS changed FOR EACH STATEMENT EXECUTE FUNCTION settle.count_open();
CREATE TRIGGER progress_is_open AFTER INSERT ON settle.progress REFERENCING NEW TABLE AS changed FOR EACH STATEMENT EXECUTE FUNCTION settle.check_progress();
ALTER TABLE ONLY settle.run_summary
    ADD CONSTRAINT run_summary_reconciler_fkey FOREIGN KEY (reconciler) REFERENCES settle.reconciler(id);
ALTER TABLE ONLY settle.upload_body
    ADD CONSTRAINT upload_body_upload_fkey FOREIGN KEY (upload) REFERENCES settle.upload(id) ON DELETE CASCADE;
