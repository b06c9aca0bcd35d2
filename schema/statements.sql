-- The ledger's statements. Each runs from its name to the next, and takes its parameters in the order of their first
-- use. One of the same name in sqlite/ or postgres/ takes its place there. settle_rows(:rows) is a table of rows that the
-- program passes in, with the columns c0, c1, … of the types listed, and rowid from 0. `CROSS JOIN table alias ON (…)` is a
-- lookup for each row before it.
-- ORDER BY … LIMIT 1 stands for max() and min(), for which PostgreSQL reads the whole range if it was short when planned.

-- name: reconcilers
SELECT id, name, desired_digest, key_digest, rules_digest, source_cursor, swept_at, desired, oldest_sent_at, address,
       last_address, last_address_after, hold, paused_by, revision, pruned_at, pruned_through, delete_route, held_for_address,
       parents
FROM reconciler ORDER BY name;

-- name: enrol
INSERT INTO reconciler (id, name) VALUES ((SELECT coalesce(max(id), 0) + 1 FROM reconciler), :name) ON CONFLICT DO NOTHING;

-- name: save_reconciler
UPDATE reconciler
SET desired_digest = :desired_digest, key_digest = :key_digest, rules_digest = :rules_digest, source_cursor = :source_cursor,
    swept_at = :swept_at, desired = :desired, oldest_sent_at = :oldest_sent_at,
    hold = :hold, held_for_address = :held_for_address, pruned_at = :pruned_at, pruned_through = :pruned_through,
    parents = :parents
WHERE id = :id;

-- name: set_address
UPDATE reconciler SET address = :address, last_address = :last_address, last_address_after = :after, delete_route = NULL WHERE id = :id;

-- name: keep_address
UPDATE reconciler SET address = last_address WHERE id = :id AND address = '';

-- name: set_delete_route
UPDATE reconciler SET delete_route = :route WHERE id = :id;

-- name: count_revision
UPDATE reconciler SET revision = revision + 1 WHERE id = :id;

-- name: set_last_lease
UPDATE reconciler SET last_lease = :tried WHERE id = :id;

-- name: set_paused
UPDATE reconciler SET paused_by = :by WHERE id = :id;

-- name: begin_run
UPDATE ledger SET last_run = last_run + 1 RETURNING last_run;

-- name: drop_idle_summary
DELETE FROM run_summary
WHERE reconciler = :reconciler AND run = (SELECT run FROM run_summary WHERE reconciler = :reconciler ORDER BY run DESC LIMIT 1)
  AND rows_requested = 0 AND acknowledged = 0;

-- name: add_summary
INSERT INTO run_summary
VALUES (:reconciler, :run, :finished_at, :rows_requested, :acknowledged, :rows_affected, :problem, :scanned_at, :in_step_at);

-- name: summaries
SELECT run, finished_at, rows_requested, acknowledged, rows_affected, problem, scanned_at, in_step_at
FROM run_summary WHERE reconciler = :reconciler AND rows_requested >= :least ORDER BY run DESC LIMIT :most;

-- name: fingerprints
SELECT key, seen FROM record WHERE reconciler = :reconciler AND key > :after ORDER BY key LIMIT :most;

-- name: records_by_key
-- rows: text
SELECT k.rowid, r.seen, r.change, r.version, r.op, r.digest, r.content, r.origin, r.ending, r.acknowledged, r.acknowledged_digest, r.doubt,
       r.late_change, r.late_content, r.late_until, r.confirm_at,
       (SELECT first_change <= r.change FROM open_change WHERE last_change BETWEEN r.change AND r.change | 1023 ORDER BY last_change LIMIT 1)
FROM settle_rows(:rows) k CROSS JOIN record r ON (r.reconciler = :reconciler AND r.key = k.c0);

-- name: put_first_versions
-- rows: text, bigint, bigint
INSERT INTO record (reconciler, key, seen, change) SELECT :reconciler, c0, c1, c2 FROM settle_rows(:rows) k
ON CONFLICT (reconciler, key) DO UPDATE SET seen = excluded.seen, digest = NULL, acknowledged = NULL, acknowledged_digest = NULL,
  doubt = NULL, late_change = NULL, late_content = NULL, late_until = NULL, confirm_at = NULL;

-- name: put_records
-- rows: text, bigint, bigint, bigint, text, bigint, bigint, bigint, text, bigint, bigint, bigint, bigint, bigint, bigint, bigint
INSERT INTO record SELECT :reconciler, c0, c1, c2, c3, c4, c5, c6, c7, c8, c9, c10, c11, c12, c13, c14, c15
FROM settle_rows(:rows) k
ON CONFLICT (reconciler, key) DO UPDATE
SET (seen, change, version, op, digest, content, origin, ending, acknowledged, acknowledged_digest, doubt,
     late_change, late_content, late_until, confirm_at) =
  (excluded.seen, excluded.change, excluded.version, excluded.op, excluded.digest, excluded.content,
   excluded.origin, excluded.ending, excluded.acknowledged, excluded.acknowledged_digest, excluded.doubt,
   excluded.late_change, excluded.late_content, excluded.late_until, excluded.confirm_at);

-- name: late_requests
SELECT confirm_at, key FROM record
WHERE reconciler = :reconciler AND confirm_at IS NOT NULL AND (confirm_at, key) > (:after_time, :after_key) AND confirm_at <= :until
ORDER BY confirm_at, key LIMIT :most;

-- name: count_to_confirm
-- Settled records whose late request is of an earlier version, or has landed; and of those, the ones that are due.
SELECT count(*), count(CASE WHEN confirm_at <= :now THEN 1 END) FROM record r
WHERE reconciler = :reconciler AND confirm_at >= 0 AND (late_change <> change OR confirm_at = 0)
  AND NOT EXISTS (SELECT 1 FROM open_change WHERE last_change BETWEEN r.change AND r.change | 1023 AND first_change <= r.change);

-- name: drop_versions
-- rows: text
DELETE FROM past_version WHERE reconciler = :reconciler AND key IN (SELECT c0 FROM settle_rows(:keys) k);

-- name: set_columns
UPDATE change_set SET columns = :columns WHERE first_change = :first;

-- name: archive
-- rows: text, bigint, bigint, text, bigint, text
INSERT INTO past_version SELECT :reconciler, c0, c1, c2, c3, c4, c5 FROM settle_rows(:rows) k
ON CONFLICT (reconciler, key, change) DO UPDATE SET op = excluded.op, ending = excluded.ending;

-- name: past_versions
-- rows: text
SELECT k.rowid, change, version, op, content, ending
FROM settle_rows(:keys) k CROSS JOIN past_version p ON (p.reconciler = :reconciler AND p.key = k.c0);

-- name: add_change_set
INSERT INTO change_set VALUES (:first, :last, :run, :found_at, :nonce, :columns);

-- name: change_set
SELECT first_change, last_change, run, found_at, nonce, columns
FROM change_set WHERE first_change BETWEEN :floor AND :change ORDER BY first_change DESC LIMIT 1;

-- name: add_payloads
INSERT INTO payload VALUES (:first, :size, :lines) ON CONFLICT (first_change) DO UPDATE SET size = excluded.size, lines = excluded.lines;

-- name: payloads
SELECT first_change, size, lines FROM payload WHERE first_change <= :change ORDER BY first_change DESC LIMIT 1;

-- name: open
-- rows: bigint, bigint, bigint, text, bigint, bigint
INSERT INTO open_change SELECT c0, c1, c2, c3, c4, c5 FROM settle_rows(:rows) k;

-- name: borrow
-- rows: bigint, bigint
INSERT INTO borrowed_content SELECT c0, c1 FROM settle_rows(:rows) k WHERE true ON CONFLICT DO NOTHING;

-- name: borrowed
-- rows: bigint
SELECT k.rowid, content FROM settle_rows(:changes) k CROSS JOIN borrowed_content b ON (b.change = k.c0);

-- name: stretches
SELECT first_change, last_change, version, op, content_back, origin_back FROM open_change
WHERE last_change BETWEEN :first AND coalesce((SELECT last_change FROM open_change WHERE last_change >= :last ORDER BY last_change LIMIT 1), :last) AND first_change <= :last
ORDER BY last_change LIMIT :most;

-- name: close
-- rows: bigint, bigint
DELETE FROM open_change WHERE last_change IN (
  SELECT s.last_change FROM settle_rows(:ranges) k CROSS JOIN open_change s
  ON (s.last_change BETWEEN k.c0 AND coalesce((SELECT last_change FROM open_change WHERE last_change >= k.c1 ORDER BY last_change LIMIT 1), k.c1) AND s.first_change <= k.c1))
RETURNING first_change, last_change, version, op, content_back, origin_back;

-- name: count_open
SELECT open FROM reconciler WHERE id = :id;

-- name: group_progress
-- rows: bigint, bigint
SELECT p.state, p.guard, p.due IS NULL OR p.condition = 'blocked', p.holder, p.cause, 1
FROM settle_rows(:ranges) k CROSS JOIN progress p ON (p.id BETWEEN k.c0 AND k.c1);

-- name: adjust_tally
INSERT INTO tally VALUES (:reconciler, :is_total, :state, :guard, :stopped, :holder, :cause, :if_new)
ON CONFLICT (reconciler, is_total, state, guard, stopped, holder, cause) DO UPDATE SET changes = tally.changes + :more;

-- name: trim_tally
DELETE FROM tally WHERE reconciler = :reconciler AND is_total = 0 AND changes = 0;

-- name: drop_progress
DELETE FROM progress WHERE id BETWEEN :first AND :last;

-- name: put_progress
-- rows: bigint, bigint, text, text, text, bigint, bigint, bigint, bigint, bigint, bigint, bigint, bigint, bigint, bigint, bigint, bigint, bigint, text, bigint, bigint, text, bigint, text
INSERT INTO progress
SELECT c0, :reconciler, c1, c2, c3, c4, c5, c6, c7, c8, c9, c10, c11, c12, c13, c14, c15, c16, c17, c18, c19, c20,
       c21, c22, c23
FROM settle_rows(:rows) k;

-- name: progress
-- rows: bigint, bigint
SELECT state, guard, cause, since, due, attempts, request, last_tried, rests, unanswered_since, doubt, earlier_doubt, leaving, approved,
       prior_change, prior_version, prior_op, prior_content, prior_digest, condition, awaited_until, holder, id
FROM settle_rows(:ranges) k CROSS JOIN progress p ON (id BETWEEN k.c0 AND k.c1);

-- name: with_progress
SELECT id FROM progress WHERE id BETWEEN :first AND :last ORDER BY id;

-- name: queued
SELECT id FROM progress
WHERE reconciler = :reconciler AND early = :early AND due IS NOT NULL AND guard = 'none' AND last_tried BETWEEN :first AND :last
ORDER BY last_tried, id LIMIT :most;

-- name: queued_with
SELECT id FROM progress
WHERE reconciler = :reconciler AND early = :early AND due IS NOT NULL AND guard = 'none' AND last_tried = :tried AND id > :after
ORDER BY id LIMIT :most;

-- name: problems
SELECT id FROM progress
WHERE id BETWEEN :first AND :last AND (guard <> 'none' OR state NOT IN ('waiting', 'awaiting') OR condition = 'blocked')
ORDER BY id LIMIT :most;

-- name: successor
SELECT id FROM progress WHERE prior_change = :prior;

-- name: with_condition
SELECT id FROM progress WHERE id BETWEEN :first AND :last AND condition = :condition ORDER BY id LIMIT :most;

-- name: open_span
SELECT (SELECT first_change FROM open_change WHERE last_change BETWEEN :first AND :last ORDER BY last_change LIMIT 1),
       (SELECT last_change FROM open_change WHERE last_change BETWEEN :first AND :last ORDER BY last_change DESC LIMIT 1);

-- name: oldest_progress
SELECT id, since FROM progress WHERE reconciler = :reconciler ORDER BY since LIMIT 1;

-- name: tally
SELECT state, guard, stopped, holder, cause, changes FROM tally WHERE reconciler = :reconciler AND is_total = 1 AND changes > 0;

-- name: causes
SELECT state, guard, stopped, holder, cause, changes FROM tally
WHERE reconciler = :reconciler AND is_total = 0 ORDER BY changes DESC LIMIT :most;

-- name: remote_ids
-- rows: bigint
SELECT origin, value FROM settle_rows(:origins) k CROSS JOIN remote_id r ON (origin = k.c0);

-- name: put_remote_ids
-- rows: bigint, text
INSERT INTO remote_id SELECT c0, c1 FROM settle_rows(:rows) k WHERE true ON CONFLICT (origin) DO UPDATE SET value = excluded.value;

-- name: drop_remote_ids
-- rows: bigint
DELETE FROM remote_id WHERE origin IN (SELECT c0 FROM settle_rows(:origins) k);

-- name: add_lost_ids
-- rows: bigint
INSERT INTO lost_remote_id SELECT :reconciler, c0 FROM settle_rows(:keys) k WHERE true ON CONFLICT DO NOTHING;

-- name: any_lost_id
SELECT 1 FROM lost_remote_id WHERE reconciler = :reconciler LIMIT 1;

-- name: take_lost_ids
DELETE FROM lost_remote_id WHERE reconciler = :reconciler RETURNING key_digest;

-- name: last_request
SELECT (SELECT id FROM request WHERE id BETWEEN :first AND :last ORDER BY id DESC LIMIT 1),
       (SELECT id FROM intent WHERE id BETWEEN :first AND :last ORDER BY id DESC LIMIT 1),
       (SELECT last_lease FROM reconciler WHERE id = :first >> 40);

-- name: add_intents
-- rows: bigint, bigint, text, text, bigint, text, bigint, text, bigint
INSERT INTO intent SELECT c0, c1, c2, c3, c4, c5, c6, c7, c8 FROM settle_rows(:rows) k;

-- name: drop_intents
DELETE FROM intent WHERE id BETWEEN :first AND :last;

-- name: intents
SELECT id, run, idempotency_key, op, probe, target, digest, members, sent_at, sent_at, NULL, '', '', NULL
FROM intent WHERE id BETWEEN :first AND :last ORDER BY id;

-- name: add_requests
-- rows: bigint, bigint, text, text, bigint, text, bigint, text, bigint, bigint, bigint, text, bytea, text
INSERT INTO request SELECT c0, c1, c2, c3, c4, c5, c6, c7, c8, c9, c10, c11, c12, c13 FROM settle_rows(:rows) k;

-- name: request
SELECT id, run, idempotency_key, op, probe, target, digest, members, sent_at, answered_at, status, headers, reply, rule
FROM request WHERE id = :id;

-- name: set_rule
UPDATE request SET rule = :rule WHERE id = :id;

-- name: add_history
-- rows: bigint, bigint, text, bigint, text, bigint, text
INSERT INTO history SELECT c0, c1, c2, c3, c4, c5, c6 FROM settle_rows(:rows) k ON CONFLICT DO NOTHING;

-- name: history
-- rows: bigint, bigint
SELECT first_change, last_change, request, at, what, detail, who, k.c0, k.c1
FROM settle_rows(:ranges) k CROSS JOIN history s ON (first_change BETWEEN k.c0 & ~127 AND k.c1 AND last_change >= k.c0)
LIMIT :most;

-- name: connection
SELECT paused_at, paused_until, acknowledged_at FROM connection WHERE name = :name;

-- name: save_connection
INSERT INTO connection VALUES (:name, :paused_at, :paused_until, :acknowledged_at)
ON CONFLICT (name) DO UPDATE SET paused_at = excluded.paused_at, paused_until = excluded.paused_until, acknowledged_at = excluded.acknowledged_at;

-- name: forget_pace
DELETE FROM pace WHERE connection = :connection AND at <= :before;

-- name: rewind_pace
UPDATE pace SET at = :latest WHERE connection = :connection AND at > :latest;

-- name: pace
SELECT count(*), min(at) FROM pace WHERE connection = :connection;

-- name: put_pace
INSERT INTO pace VALUES (:connection, :request, :at) ON CONFLICT (connection, request) DO UPDATE SET at = excluded.at;

-- name: add_call
INSERT INTO caller VALUES (:subject, :client, :kind, :calls, :rows_requested, :rows_affected, :at, :unanswered_since)
ON CONFLICT (subject, client, kind) DO UPDATE SET calls = caller.calls + :calls,
  rows_requested = caller.rows_requested + :rows_requested, rows_affected = caller.rows_affected + :rows_affected, last_at = :at,
  unanswered_since = coalesce(caller.unanswered_since, excluded.unanswered_since);

-- name: note_answered
UPDATE caller SET unanswered_since = NULL WHERE subject = :subject AND client = :client;

-- name: callers
SELECT client, kind, calls, rows_requested, rows_affected, last_at, unanswered_since
FROM caller WHERE subject = :subject ORDER BY client, kind DESC;

-- name: add_upload
-- Past every upload that was ever read, though it may have been pruned.
INSERT INTO upload (id, inbox, client, scope, received_at, idempotency_key, digest)
VALUES ((SELECT coalesce(max(id), 0) + 1 FROM (SELECT (SELECT id FROM upload ORDER BY id DESC LIMIT 1) AS id UNION ALL SELECT read_through FROM inbox) ids),
        :inbox, :client, :scope, :received_at, :idempotency_key, :digest) RETURNING id;

-- name: add_upload_body
INSERT INTO upload_body VALUES (:upload, :body);

-- name: upload_body
SELECT body FROM upload_body WHERE upload = :upload;

-- name: upload_by_key
SELECT id, client, scope, received_at, idempotency_key, digest, status, reply, rows_requested, rows_affected
FROM upload WHERE inbox = :inbox AND client = :client AND idempotency_key = :key AND idempotency_key <> '';

-- name: upload_after
SELECT id, client, scope, received_at, idempotency_key, digest, status, reply, rows_requested, rows_affected
FROM upload WHERE inbox = :inbox AND id > :after ORDER BY id LIMIT 1;

-- name: set_reply
UPDATE upload SET status = :status, reply = :reply, rows_requested = :requested, rows_affected = :affected WHERE id = :id;

-- name: inbox
SELECT reading, read_through FROM inbox WHERE name = :name;

-- name: save_inbox
INSERT INTO inbox VALUES (:name, :reading, :read_through)
ON CONFLICT (name) DO UPDATE SET reading = excluded.reading, read_through = excluded.read_through;

-- name: inboxes
SELECT reading, read_through, name FROM inbox ORDER BY name;

-- name: rename_inbox
UPDATE inbox SET name = :new_name WHERE name = :name;

-- name: rename_inbox_records
UPDATE inbox_record SET inbox = :new_name WHERE inbox = :name;

-- name: rename_arrivals
UPDATE arrival SET inbox = :new_name WHERE inbox = :name;

-- name: inbox_records_by_key
-- rows: text
SELECT r.id, r.key, r.record, r.upload, u.client, u.received_at
FROM settle_rows(:keys) k CROSS JOIN inbox_record r ON (r.inbox = :inbox AND r.key = k.c0) CROSS JOIN upload u ON (u.id = r.upload);

-- name: inbox_records
-- The concatenation keeps this off the index by key, and so in the order of ids.
SELECT r.id, r.key, r.record, r.upload, u.client, u.received_at FROM inbox_record r CROSS JOIN upload u ON (u.id = r.upload)
WHERE r.inbox || '' = :inbox AND r.id > :after ORDER BY r.id LIMIT 200;

-- name: put_inbox_records
-- rows: text, bigint, text
INSERT INTO inbox_record SELECT :first + k.rowid, :inbox, c0, c1, c2 FROM settle_rows(:rows) k WHERE true
ON CONFLICT (inbox, key) DO UPDATE SET upload = excluded.upload, record = excluded.record;

-- name: add_arrivals
-- rows: text, bigint, bigint, text, text
INSERT INTO arrival SELECT :inbox, c0, c1, c2, c3, c4 FROM settle_rows(:rows) k;

-- name: arrivals
SELECT a.key, a.upload, a.position, a.result, a.error, u.client, u.received_at
FROM arrival a CROSS JOIN upload u ON (u.id = a.upload) WHERE a.inbox = :inbox AND a.key = :key ORDER BY a.upload, a.position;

-- name: invalid_arrivals
SELECT a.key, a.upload, a.position, a.result, a.error, u.client, u.received_at
FROM arrival a CROSS JOIN upload u ON (u.id = a.upload)
WHERE a.inbox = :inbox AND a.result = 'invalid' AND (a.upload, a.position) > (:upload, :position)
ORDER BY a.upload, a.position LIMIT :most;

-- name: add_saved_rows
INSERT INTO saved_rows
VALUES (coalesce((SELECT id FROM saved_rows ORDER BY id DESC LIMIT 1), 0) + 1, :reconciler, :run, :request, :earliest, :saved_at, :table_name, :columns, :lines);

-- name: saved_rows
SELECT id, run, request, saved_at, table_name, columns, lines
FROM saved_rows WHERE reconciler = :reconciler AND run = :run AND id < :before ORDER BY id DESC LIMIT 1;

-- name: runs_with_saved_rows
SELECT DISTINCT run FROM saved_rows WHERE reconciler = :reconciler ORDER BY run DESC LIMIT :most;

-- name: earliest_saved_change
SELECT earliest FROM saved_rows WHERE reconciler = :reconciler ORDER BY earliest LIMIT 1;

-- name: last_change_before
SELECT last_change FROM change_set WHERE first_change >> 40 = :reconciler AND found_at < :before ORDER BY found_at DESC, first_change DESC LIMIT 1;

-- name: prune_summaries
DELETE FROM run_summary WHERE reconciler = :reconciler AND run IN (
  SELECT run FROM (SELECT run, finished_at FROM run_summary WHERE reconciler = :reconciler ORDER BY run LIMIT :most) oldest
  WHERE finished_at < :before AND run < (SELECT run FROM run_summary WHERE reconciler = :reconciler ORDER BY run DESC LIMIT 1));

-- name: prune_saved_rows
-- A run's go together, or an undo would put back a part and call it the whole.
DELETE FROM saved_rows WHERE reconciler = :reconciler AND run IN (
  SELECT run FROM (SELECT DISTINCT run FROM saved_rows WHERE reconciler = :reconciler ORDER BY run LIMIT 1 + :most / 100) oldest
  WHERE NOT EXISTS (SELECT 1 FROM saved_rows s WHERE s.reconciler = :reconciler AND s.run = oldest.run AND s.saved_at >= :before));

-- name: prune_requests
-- The last stays, so that its id is never given again; and so does the last for each open change.
DELETE FROM request WHERE id IN (
  SELECT id FROM (
    SELECT id, answered_at FROM request
    WHERE id > :reconciler << 40 AND id < (SELECT id FROM request WHERE id < (:reconciler + 1) << 40 ORDER BY id DESC LIMIT 1)
      AND id NOT IN (SELECT request FROM progress WHERE id BETWEEN :reconciler << 40 AND (:reconciler + 1) << 40)
    ORDER BY id LIMIT :most) oldest
  WHERE answered_at < :before);

-- name: prune_history
DELETE FROM history WHERE (first_change, request, who, at, what, last_change) IN (
  SELECT first_change, request, who, at, what, last_change FROM history
  WHERE first_change BETWEEN :reconciler << 40 AND :last AND at < :before
    AND NOT EXISTS (SELECT 1 FROM progress p WHERE p.id BETWEEN history.first_change AND history.last_change AND p.request = history.request AND p.request <> 0)
  LIMIT :most);

-- name: payloads_after
SELECT first_change, size, lines FROM payload WHERE first_change > :after AND first_change <= :last ORDER BY first_change LIMIT :most;

-- name: drop_payloads
DELETE FROM payload WHERE first_change = :first;

-- name: prune_borrowed
-- rows: text
DELETE FROM borrowed_content WHERE change IN (
  SELECT p.change FROM settle_rows(:keys) k CROSS JOIN past_version p ON (p.reconciler = :reconciler AND p.key = k.c0)
  WHERE p.change <= :last AND p.content <> p.change
    AND NOT EXISTS (SELECT 1 FROM progress WHERE prior_change = p.change));

-- name: prune_versions
-- rows: text
DELETE FROM past_version AS p
WHERE key IN (SELECT c0 FROM settle_rows(:keys) k) AND reconciler = :reconciler AND change <= :last
  AND NOT EXISTS (SELECT 1 FROM progress WHERE prior_change = p.change);

-- name: contents_of_versions
-- rows: text
SELECT p.content FROM settle_rows(:keys) k CROSS JOIN past_version p ON (p.reconciler = :reconciler AND p.key = k.c0);

-- name: drop_records
-- rows: text
DELETE FROM record WHERE reconciler = :reconciler AND key IN (SELECT c0 FROM settle_rows(:keys) k);

-- name: prune_change_sets
DELETE FROM change_set AS s
WHERE first_change BETWEEN :first AND :last AND last_change <= :last
  AND first_change < (SELECT first_change FROM change_set WHERE first_change < ((:first >> 40) + 1) << 40 ORDER BY first_change DESC LIMIT 1)
  AND NOT EXISTS (SELECT 1 FROM payload p WHERE p.first_change BETWEEN s.first_change AND s.last_change)
  AND NOT EXISTS (SELECT 1 FROM borrowed_content WHERE change BETWEEN s.first_change AND s.last_change);

-- name: spent_uploads
SELECT id FROM upload u
WHERE inbox = :inbox AND id <= :last AND received_at < :before AND NOT EXISTS (SELECT 1 FROM inbox_record WHERE upload = u.id)
  AND id <= coalesce((SELECT id FROM upload WHERE inbox = :inbox AND received_at >= :before ORDER BY id LIMIT 1), :last)
ORDER BY id LIMIT :most;

-- name: drop_arrivals
DELETE FROM arrival WHERE upload = :upload;

-- name: drop_upload
DELETE FROM upload WHERE id = :upload;

-- name: inconsistencies
SELECT name || ': its count of open changes is wrong' FROM reconciler r
WHERE open <> (SELECT coalesce(sum(last_change - first_change + 1), 0) FROM open_change WHERE last_change >> 40 = r.id)
UNION ALL
SELECT name || ': its tally of states is wrong' FROM reconciler r
WHERE (SELECT count(*) FROM progress WHERE reconciler = r.id) <> (SELECT coalesce(sum(changes), 0) FROM tally WHERE reconciler = r.id AND is_total = 1);

-- name: reconciler
SELECT id, name, desired_digest, key_digest, rules_digest, source_cursor, swept_at, desired, oldest_sent_at, address,
       last_address, last_address_after, hold, paused_by, revision, pruned_at, pruned_through, delete_route, held_for_address,
       parents
FROM reconciler WHERE name = :name;

-- name: moved
SELECT moved FROM ledger;

-- name: set_moved
UPDATE ledger SET moved = 1;

-- name: forget_open_counts
UPDATE reconciler SET open = 0;

-- name: stretches_in
-- rows: bigint, bigint
SELECT first_change, last_change, version, op, content_back, origin_back, k.c0, k.c1 FROM settle_rows(:ranges) k CROSS JOIN open_change s
ON (s.last_change BETWEEN k.c0 AND coalesce((SELECT last_change FROM open_change WHERE last_change >= k.c1 ORDER BY last_change LIMIT 1), k.c1) AND s.first_change <= k.c1);

-- name: last_inbox_record
SELECT id FROM inbox_record ORDER BY id DESC LIMIT 1;

-- name: any_upload
SELECT id FROM upload LIMIT 1;

-- name: last_run
SELECT last_run FROM ledger;
