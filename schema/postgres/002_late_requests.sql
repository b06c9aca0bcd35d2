-- From format 1 to format 2. It runs in one transaction, so a ledger is always of one format or the other.

-- Ordinary names.
ALTER TABLE step RENAME TO history;
ALTER TABLE progress RENAME COLUMN turn TO last_tried;
ALTER TABLE progress RENAME COLUMN rests_in TO rests;  -- Now only 0 or not 0.
ALTER TABLE reconciler RENAME COLUMN last_turn TO last_lease;
ALTER TABLE reconciler RENAME COLUMN answers TO revision;
ALTER TABLE reconciler RENAME COLUMN watermark TO source_cursor;
ALTER TABLE record RENAME COLUMN base TO acknowledged;
ALTER TABLE record RENAME COLUMN base_digest TO acknowledged_digest;

-- A digest of the last route that acknowledged a delete. A 404 from that route is believed.
ALTER TABLE reconciler ADD COLUMN delete_route bigint;

-- The reconcilers that this one's [needs] named when it last ran, one to a line.
ALTER TABLE reconciler ADD COLUMN parents text NOT NULL DEFAULT '';

-- While a reconciler is held for a new address, `last_address` stays the old one, and the new one is kept here.
ALTER TABLE reconciler ADD COLUMN held_for_address text COLLATE "C" NOT NULL DEFAULT '';
UPDATE reconciler SET held_for_address = last_address WHERE hold = 'address';

-- A request that may land after a newer version: its version, its content, and the time by which it lands if at all.
ALTER TABLE record ADD COLUMN late_change bigint;
ALTER TABLE record ADD COLUMN late_content bigint;
ALTER TABLE record ADD COLUMN late_until bigint;
-- When a run must look at the record because of that request: `late_until`, or 0 once it is known to have landed.
ALTER TABLE record ADD COLUMN confirm_at bigint;
CREATE INDEX record_confirm ON record (reconciler, confirm_at, key, late_change, change) WHERE confirm_at IS NOT NULL;

-- Which of `ack`, `results` and `batch_ack` judged the reply.
ALTER TABLE request ADD COLUMN rule text COLLATE "C" NOT NULL DEFAULT 'unknown';

ALTER TABLE progress ADD COLUMN condition text COLLATE "C" NOT NULL DEFAULT 'none'
  CHECK (condition = 'none' OR condition = 'confirming' OR condition = 'not_found' OR condition = 'blocked' OR condition = 'sent_once');
ALTER TABLE progress ADD COLUMN awaited_until bigint;  -- When the wait for an accepted request's answer ends.
ALTER TABLE progress ADD COLUMN holder text COLLATE "C" NOT NULL DEFAULT '';  -- The client that has leased the change.

-- Format 1 named the holder of a lease only in the cause: "offered to north", or "offered to north: a note".
UPDATE progress
SET awaited_until = due, holder = CASE WHEN cause LIKE 'offered to %' THEN split_part(substr(cause, 12), ': ', 1) ELSE '' END
WHERE state = 'awaiting';

-- The tally counts leases by their holder too.
ALTER TABLE tally RENAME TO tally_1;
DROP INDEX tally_size;
CREATE TABLE tally (
  reconciler bigint NOT NULL,
  is_total   bigint NOT NULL,
  state      text COLLATE "C" NOT NULL,
  guard      text COLLATE "C" NOT NULL,
  stopped    bigint NOT NULL,
  holder     text COLLATE "C" NOT NULL,
  cause      text COLLATE "C" NOT NULL,
  changes    bigint NOT NULL CHECK (changes >= 0),
  CONSTRAINT tally_group PRIMARY KEY (reconciler, is_total, state, guard, stopped, holder, cause)
);
CREATE INDEX tally_size ON tally (reconciler, changes) WHERE is_total = 0;

INSERT INTO tally
SELECT reconciler, 0, state, guard, stopped,
       CASE WHEN state = 'awaiting' AND substr(cause, 1, 11) = 'offered to ' THEN split_part(substr(cause, 12), ': ', 1) ELSE '' END,
       cause, changes
FROM tally_1 WHERE is_total = 0;
INSERT INTO tally
SELECT reconciler, 1, state, guard, stopped, holder, '', sum(changes) FROM tally GROUP BY reconciler, state, guard, stopped, holder;
DROP TABLE tally_1;

-- The parents whose remote id was forgotten or replaced, until a run has told their children.
CREATE TABLE lost_remote_id (
  reconciler bigint NOT NULL,
  key_digest bigint NOT NULL,
  PRIMARY KEY (reconciler, key_digest)
);
