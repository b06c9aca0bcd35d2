-- What SQLite alone has, or does faster another way. OR FAIL spares it a statement journal: after any failure the whole
-- transaction is rolled back.

-- name: put_first_versions
INSERT OR REPLACE INTO record (reconciler, key, seen, change) SELECT :reconciler, c0, c1, c2 FROM settle_rows(:rows) k;

-- name: put_records
INSERT OR REPLACE INTO record SELECT :reconciler, c0, c1, c2, c3, c4, c5, c6, c7, c8, c9, c10, c11, c12, c13, c14, c15
FROM settle_rows(:rows) k;

-- name: archive
INSERT OR REPLACE INTO past_version SELECT :reconciler, c0, c1, c2, c3, c4, c5 FROM settle_rows(:rows) k;

-- name: trim_tally
DELETE FROM tally INDEXED BY tally_size WHERE reconciler = :reconciler AND is_total = 0 AND changes = 0;

-- name: causes
SELECT state, guard, stopped, holder, cause, changes FROM tally INDEXED BY tally_size
WHERE reconciler = :reconciler AND is_total = 0 ORDER BY changes DESC LIMIT :most;

-- name: queued
SELECT id FROM progress INDEXED BY progress_queue
WHERE reconciler = :reconciler AND early = :early AND due IS NOT NULL AND guard = 'none' AND last_tried BETWEEN :first AND :last
ORDER BY last_tried, id LIMIT :most;

-- name: queued_with
SELECT id FROM progress INDEXED BY progress_queue
WHERE reconciler = :reconciler AND early = :early AND due IS NOT NULL AND guard = 'none' AND last_tried = :tried AND id > :after
ORDER BY id LIMIT :most;

-- name: put_progress
INSERT OR FAIL INTO progress
SELECT c0, :reconciler, c1, c2, c3, c4, c5, c6, c7, c8, c9, c10, c11, c12, c13, c14, c15, c16, c17, c18, c19, c20,
       c21, c22, c23
FROM settle_rows(:rows) k;

-- name: add_intents
INSERT OR FAIL INTO intent SELECT c0, c1, c2, c3, c4, c5, c6, c7, c8 FROM settle_rows(:rows) k;

-- name: add_requests
INSERT OR FAIL INTO request SELECT c0, c1, c2, c3, c4, c5, c6, c7, c8, c9, c10, c11, c12, c13 FROM settle_rows(:rows) k;

-- name: add_history
INSERT OR REPLACE INTO history SELECT c0, c1, c2, c3, c4, c5, c6 FROM settle_rows(:rows) k;

-- name: integrity
SELECT * FROM pragma_integrity_check(10) WHERE integrity_check <> 'ok';
