PRAGMA application_id = 1397052492;
PRAGMA user_version = 1;
PRAGMA foreign_keys=OFF;
BEGIN TRANSACTION;
CREATE TABLE reconciler (
  id             INTEGER PRIMARY KEY CHECK (id BETWEEN 1 AND 4194303),
  name           TEXT NOT NULL UNIQUE,
  -- Digests of the definition as last used: which rows it desires, how they are keyed, and all of it.
  desired_digest INTEGER,
  key_digest     INTEGER,
  rules_digest   INTEGER,
  watermark      TEXT NOT NULL DEFAULT '',
  swept_at       INTEGER,  -- The last full scan.
  desired        INTEGER NOT NULL DEFAULT 0 CHECK (desired >= 0),  -- Records, at that scan.
  oldest_sent_at INTEGER,  -- No settled record was found before this; for refresh_every.
  address        TEXT NOT NULL DEFAULT '',  -- A digest of where records were acknowledged.
  last_address   TEXT NOT NULL DEFAULT '',  -- Of where requests last went: those after this one.
  last_address_after INTEGER NOT NULL DEFAULT 0,
  hold           TEXT NOT NULL DEFAULT 'none' CHECK (hold IN ('none', 'address', 'renamed')),
  paused_by      TEXT NOT NULL DEFAULT '',
  pruned_at      INTEGER,
  pruned_through INTEGER NOT NULL DEFAULT 0,  -- The change at which pruning's round of the payloads stands.
  answers        INTEGER NOT NULL DEFAULT 0,  -- Counts late answers, which are written without the reconciler's lock.
  last_turn      INTEGER NOT NULL DEFAULT 0,  -- An offer takes an id from among the requests', but has no row there.
  open           INTEGER NOT NULL DEFAULT 0 CHECK (open >= 0)  -- Its changes in open_change.
) STRICT;
INSERT INTO reconciler VALUES(1,'contacts',-1832939103089864869,359381487362863122,-5788788253224190367,replace('		\n0','\n',char(10)),1799083586248,2,NULL,'aac9a47cf038189e06266a1cc4f2df50d8d82033312742467e9ba007d58018b7','aac9a47cf038189e06266a1cc4f2df50d8d82033312742467e9ba007d58018b7',1099511627776,'none','',NULL,0,0,0,0);
INSERT INTO reconciler VALUES(2,'invoices',8372747600670547235,3493076944361656623,3270065519604287156,replace('		\n0','\n',char(10)),1799083586256,3,NULL,'42cdb9bd23da06879d9396b1e82f984d3f878ac5a1ab04ed8a9090ec3cda6261','42cdb9bd23da06879d9396b1e82f984d3f878ac5a1ab04ed8a9090ec3cda6261',2199023255552,'none','',NULL,0,1,2199023255553,2);
INSERT INTO reconciler VALUES(3,'payments',532246372913415705,3493076944361656623,5393374051527497576,replace('		\n0','\n',char(10)),1799083586596,2,NULL,'10d8eb39449320b2c5808410ff44ca02e3633416d46f60d42077b9e0051c2d17','10d8eb39449320b2c5808410ff44ca02e3633416d46f60d42077b9e0051c2d17',3298534883328,'none','',NULL,0,0,0,1);
INSERT INTO reconciler VALUES(4,'stock',1203172069686457744,3493076944361656623,3270581122981115256,replace('		\n0','\n',char(10)),1799083586270,4,NULL,'10d8eb39449320b2c5808410ff44ca02e3633416d46f60d42077b9e0051c2d17','10d8eb39449320b2c5808410ff44ca02e3633416d46f60d42077b9e0051c2d17',4398046511104,'none','',NULL,0,0,0,3);
INSERT INTO reconciler VALUES(5,'prices',-3022040969908109581,3493076944361656623,4151552228431414408,replace('		\n0','\n',char(10)),1799083586267,5,NULL,'aac9a47cf038189e06266a1cc4f2df50d8d82033312742467e9ba007d58018b7','aac9a47cf038189e06266a1cc4f2df50d8d82033312742467e9ba007d58018b7',5497558138880,'none','',NULL,0,0,0,3);
INSERT INTO reconciler VALUES(6,'customers',9153612242872814934,3493076944361656623,-2768256499290009947,replace('		\n0','\n',char(10)),1799083586284,2,NULL,'10d8eb39449320b2c5808410ff44ca02e3633416d46f60d42077b9e0051c2d17','10d8eb39449320b2c5808410ff44ca02e3633416d46f60d42077b9e0051c2d17',6597069766656,'none','',NULL,0,0,0,1);
INSERT INTO reconciler VALUES(7,'orders',8925841078331315172,3493076944361656623,-7555708211680063596,replace('		\n0','\n',char(10)),1799083586472,10,NULL,'10d8eb39449320b2c5808410ff44ca02e3633416d46f60d42077b9e0051c2d17','10d8eb39449320b2c5808410ff44ca02e3633416d46f60d42077b9e0051c2d17',7696581394432,'none','',NULL,0,0,0,10);
CREATE TABLE ledger (
  last_run INTEGER NOT NULL,
  moved    INTEGER NOT NULL  -- `settle move` has put it elsewhere, so this copy must not be used.
) STRICT;
INSERT INTO ledger VALUES(4,0);
CREATE TABLE run_summary (
  reconciler     INTEGER NOT NULL REFERENCES reconciler,
  run            INTEGER NOT NULL,
  finished_at    INTEGER NOT NULL,
  rows_requested INTEGER NOT NULL CHECK (rows_requested >= 0),
  acknowledged   INTEGER NOT NULL CHECK (acknowledged >= 0),
  rows_affected  INTEGER NOT NULL CHECK (rows_affected BETWEEN 0 AND acknowledged),
  problem        TEXT NOT NULL,
  scanned_at     INTEGER,  -- The last complete scan, by this run or an earlier one.
  in_step_at     INTEGER,  -- Likewise, the last run to leave no work.
  PRIMARY KEY (reconciler, run)
) STRICT, WITHOUT ROWID;
INSERT INTO run_summary VALUES(1,1,1799083585991,2,2,2,'',1799083585936,1799083585991);
INSERT INTO run_summary VALUES(1,2,1799083586260,0,0,0,'',1799083586248,1799083586260);
INSERT INTO run_summary VALUES(2,2,1799083586260,0,0,0,'',1799083586256,1799083586260);
INSERT INTO run_summary VALUES(3,1,1799083585979,1,1,1,'',1799083585951,1799083585979);
INSERT INTO run_summary VALUES(3,2,1799083586256,0,0,0,'',1799083586249,1799083586256);
INSERT INTO run_summary VALUES(4,1,1799083586012,1,1,1,'',1799083585984,1799083586012);
INSERT INTO run_summary VALUES(4,2,1799083586283,3,0,0,'',1799083586270,1799083586012);
INSERT INTO run_summary VALUES(5,1,1799083586056,2,2,2,'',1799083586000,1799083586056);
INSERT INTO run_summary VALUES(5,2,1799083586276,0,0,0,'',1799083586267,1799083586056);
INSERT INTO run_summary VALUES(6,1,1799083586063,1,1,1,'',1799083586019,1799083586063);
INSERT INTO run_summary VALUES(6,2,1799083586311,1,0,0,'',1799083586284,1799083586063);
INSERT INTO run_summary VALUES(7,1,1799083586083,2,2,2,'',1799083586032,1799083586083);
INSERT INTO run_summary VALUES(7,2,1799083586343,7,0,0,'',1799083586292,1799083586083);
INSERT INTO run_summary VALUES(7,3,1799083586480,0,0,0,'paused by root at 2027-01-04T17:26:26Z; `settle resume orders` restarts it',1799083586472,1799083586083);
CREATE TABLE record (
  reconciler  INTEGER NOT NULL,
  key         TEXT NOT NULL,
  seen        INTEGER,  -- The digest that the last scan found. NULL: not desired.
  change      INTEGER NOT NULL CHECK (change >> 40 = reconciler),
  version     INTEGER NOT NULL DEFAULT 1,
  op          TEXT,     -- NULL: create.
  digest      INTEGER,  -- Of that version. NULL: as seen.
  content     INTEGER,  -- The change whose payload it carries. NULL: its own.
  origin      INTEGER,  -- The key's first change. NULL: this one.
  ending      TEXT,     -- NULL: acknowledged by the remote, unless open.
  base        INTEGER,  -- The content acknowledged before this version, if the remote still holds it.
  base_digest INTEGER,
  doubt       INTEGER,  -- Content after base that was perhaps applied.
  PRIMARY KEY (reconciler, key),
  CHECK (op IS NULL OR op = 'update' OR op = 'none' OR (op = 'delete' AND content IS NOT NULL)),
  CHECK (ending IS NULL OR ending = 'baseline' OR ending = 'manual' OR ending = 'adopted' OR ending = 'withdrawn' OR ending = 'skipped'),
  CHECK ((base IS NULL) = (base_digest IS NULL))
) STRICT, WITHOUT ROWID;
INSERT INTO record VALUES(1,'code=A',-6724864985124964140,1099511627777,1,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO record VALUES(1,'code=B',7782058282210273261,1099511627778,1,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO record VALUES(2,'id=1',-4575439836529442855,2199023255553,1,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO record VALUES(2,'id=2',6785183406871057803,2199023255554,1,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO record VALUES(2,'id=3',4299927484646818342,2199023255555,1,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO record VALUES(3,'id=1',190604030222298055,3298534883329,1,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO record VALUES(3,'id=2',3088152709960785923,3298534883330,1,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO record VALUES(4,'id=1',4707475348566136668,4398046511105,1,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO record VALUES(4,'id=2',-1103754333521442803,4398046511106,1,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO record VALUES(4,'id=3',8050588341308317120,4398046511107,1,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO record VALUES(4,'id=4',-7421275783048568418,4398046511108,1,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO record VALUES(5,'id=1',4644578251308626566,5497558138881,1,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO record VALUES(5,'id=2',751338801652099115,5497558138882,1,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO record VALUES(5,'id=3',-6102435428517078363,5497558138883,1,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO record VALUES(5,'id=4',5387504414285729439,5497558138884,1,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO record VALUES(5,'id=5',-2442860637574283073,5497558138885,1,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO record VALUES(6,'id=101',8183751901137696865,6597069766657,1,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO record VALUES(6,'id=102',-2112380520364646448,6597069766658,1,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO record VALUES(7,'id=1',-6998697031407349999,7696581394433,1,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO record VALUES(7,'id=10',459972365021728733,7696581394443,1,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO record VALUES(7,'id=11',-8123178669486429612,7696581394446,1,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO record VALUES(7,'id=2',-929414353400617605,7696581394435,2,'update',NULL,NULL,7696581394434,NULL,7696581394434,-5232591454133735245,NULL);
INSERT INTO record VALUES(7,'id=3',-7717847376357974706,7696581394436,1,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO record VALUES(7,'id=4',-4075272942182672602,7696581394445,2,NULL,NULL,NULL,7696581394437,NULL,NULL,NULL,7696581394437);
INSERT INTO record VALUES(7,'id=5',NULL,7696581394444,2,'delete',0,7696581394438,7696581394438,NULL,NULL,NULL,7696581394438);
INSERT INTO record VALUES(7,'id=6',6513445100652374906,7696581394439,1,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO record VALUES(7,'id=7',7757976625962274626,7696581394440,1,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO record VALUES(7,'id=8',-7325314864192958083,7696581394441,1,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO record VALUES(7,'id=9',-319265941355320529,7696581394442,0,'none',NULL,NULL,NULL,NULL,NULL,NULL,NULL);
CREATE TABLE past_version (
  reconciler INTEGER NOT NULL,
  key        TEXT NOT NULL,
  change     INTEGER NOT NULL CHECK (change >> 40 = reconciler),
  version    INTEGER NOT NULL CHECK (version >= 0),
  op         TEXT NOT NULL CHECK (op = 'create' OR op = 'update' OR op = 'delete' OR op = 'none'),
  content    INTEGER NOT NULL,
  ending     TEXT NOT NULL
    CHECK (ending = 'remote' OR ending = 'baseline' OR ending = 'manual' OR ending = 'adopted' OR ending = 'superseded' OR ending = 'withdrawn' OR ending = 'skipped'),
  PRIMARY KEY (reconciler, key, change)
) STRICT, WITHOUT ROWID;
INSERT INTO past_version VALUES(7,'id=2',7696581394434,1,'create',7696581394434,'remote');
INSERT INTO past_version VALUES(7,'id=4',7696581394437,1,'create',7696581394437,'superseded');
INSERT INTO past_version VALUES(7,'id=5',7696581394438,1,'create',7696581394438,'superseded');
CREATE TABLE change_set (
  first_change INTEGER PRIMARY KEY,
  last_change  INTEGER NOT NULL CHECK (last_change >= first_change),
  run          INTEGER NOT NULL,  -- 0 for a command.
  found_at     INTEGER NOT NULL,
  nonce        INTEGER NOT NULL,  -- With a change's id, makes its @id.
  columns      TEXT NOT NULL CHECK (json_valid(columns))
) STRICT;
INSERT INTO change_set VALUES(1099511627777,1099511627778,1,1799083585936,61433036028652150,'["code","name"]');
INSERT INTO change_set VALUES(2199023255553,2199023255555,1,1799083585936,766822728501452749,'["id","total"]');
INSERT INTO change_set VALUES(3298534883329,3298534883329,1,1799083585951,794030802041292796,'["id","amount"]');
INSERT INTO change_set VALUES(3298534883330,3298534883330,4,1799083586596,681090211109705324,'["id","amount"]');
INSERT INTO change_set VALUES(4398046511105,4398046511105,1,1799083585984,52425748682224803,'["id","units"]');
INSERT INTO change_set VALUES(4398046511106,4398046511108,2,1799083586270,584623278182644822,'["id","units"]');
INSERT INTO change_set VALUES(5497558138881,5497558138882,1,1799083586000,1059299288760949700,'["id","price"]');
INSERT INTO change_set VALUES(5497558138883,5497558138885,2,1799083586267,120841631390663263,'["id","price"]');
INSERT INTO change_set VALUES(6597069766657,6597069766657,1,1799083586019,100374251969065971,'["id","name"]');
INSERT INTO change_set VALUES(6597069766658,6597069766658,2,1799083586284,662094421133757301,'["id","name"]');
INSERT INTO change_set VALUES(7696581394433,7696581394434,1,1799083586032,646684756352525956,'["id","customer","total"]');
INSERT INTO change_set VALUES(7696581394435,7696581394443,2,1799083586292,944119844368284027,'["id","customer","total"]');
INSERT INTO change_set VALUES(7696581394444,7696581394446,3,1799083586472,1073822779616282923,'["id","customer","total"]');
CREATE TABLE payload (
  first_change INTEGER PRIMARY KEY,
  size         INTEGER NOT NULL CHECK (size > 0),  -- Unpacked.
  lines        BLOB NOT NULL
) STRICT;
INSERT INTO payload VALUES(1099511627777,35,X'f102636f64653d411f2241220922416461220a1100d0421f2242220922426f62627922');
INSERT INTO payload VALUES(2199023255553,29,X'f00e69643d311f310931300a69643d321f320932300a69643d331f33093330');
INSERT INTO payload VALUES(3298534883329,9,X'9069643d311f31093130');
INSERT INTO payload VALUES(3298534883330,9,X'9069643d321f32093230');
INSERT INTO payload VALUES(4398046511105,8,X'8069643d311f310935');
INSERT INTO payload VALUES(4398046511106,26,X'f00b69643d321f3209360a69643d331f3309370a69643d341f340938');
INSERT INTO payload VALUES(5497558138881,21,X'f00669643d311f31093130300a69643d321f3209323030');
INSERT INTO payload VALUES(5497558138883,32,X'f20469643d331f33093330300a69643d341f3409340b0070351f3509353030');
INSERT INTO payload VALUES(6597069766657,17,X'f00269643d3130311f31303109225a6fc3ab22');
INSERT INTO payload VALUES(6597069766658,16,X'f00169643d3130321f31303209224d617822');
INSERT INTO payload VALUES(7696581394433,29,X'f00e69643d311f310931303109372e35300a69643d321f3209313031093230');
INSERT INTO payload VALUES(7696581394435,183,X'f10569643d321f32093130310932310a69643d331f330e002033300e0031341f340e0011340e0031351f350e0011350e0031361f360e0011360e0031371f370e0011370e0031381f380e0011380e0031391f390e00f201226d616e7922097b22746f74616c223a0800f014206973206e6f74206120646563696d616c207375636820617320313233342e3530227d8b00d031301f31300931303209313030');
INSERT INTO payload VALUES(7696581394445,30,X'f00f69643d341f34093130310934310a69643d31311f31310931303109313130');
CREATE TABLE borrowed_content (
  change  INTEGER PRIMARY KEY,
  content INTEGER NOT NULL CHECK (content < change)
) STRICT;
INSERT INTO borrowed_content VALUES(7696581394444,7696581394438);
CREATE TABLE open_change (
  last_change  INTEGER PRIMARY KEY,
  first_change INTEGER NOT NULL CHECK (first_change <= last_change AND first_change >> 10 = last_change >> 10),
  version      INTEGER NOT NULL CHECK (version >= 0),
  op           TEXT NOT NULL CHECK (op = 'create' OR op = 'update' OR op = 'delete' OR op = 'none'),
  -- How far before each change's own id lie those of its content and of its record's first change.
  content_back INTEGER NOT NULL CHECK (content_back >= 0),
  origin_back  INTEGER NOT NULL CHECK (origin_back >= content_back)
) STRICT;
INSERT INTO open_change VALUES(2199023255555,2199023255554,1,'create',0,0);
INSERT INTO open_change VALUES(3298534883330,3298534883330,1,'create',0,0);
INSERT INTO open_change VALUES(4398046511108,4398046511106,1,'create',0,0);
INSERT INTO open_change VALUES(5497558138885,5497558138883,1,'create',0,0);
INSERT INTO open_change VALUES(6597069766658,6597069766658,1,'create',0,0);
INSERT INTO open_change VALUES(7696581394435,7696581394435,2,'update',0,1);
INSERT INTO open_change VALUES(7696581394436,7696581394436,1,'create',0,0);
INSERT INTO open_change VALUES(7696581394441,7696581394439,1,'create',0,0);
INSERT INTO open_change VALUES(7696581394442,7696581394442,0,'none',0,0);
INSERT INTO open_change VALUES(7696581394443,7696581394443,1,'create',0,0);
INSERT INTO open_change VALUES(7696581394444,7696581394444,2,'delete',6,6);
INSERT INTO open_change VALUES(7696581394445,7696581394445,2,'create',0,8);
INSERT INTO open_change VALUES(7696581394446,7696581394446,1,'create',0,0);
CREATE TABLE progress (
  id               INTEGER PRIMARY KEY,
  reconciler       INTEGER NOT NULL CHECK (id >> 40 = reconciler),
  early            INTEGER NOT NULL,  -- Deletes, and changes with a prior version, go before the rest.
  state            TEXT NOT NULL
    CHECK (state = 'waiting' OR state = 'in_doubt' OR state = 'failed' OR state = 'invalid' OR state = 'awaiting'),
  guard            TEXT NOT NULL  -- Anything but 'none' shows as the state 'held'.
    CHECK (guard = 'none' OR guard = 'removals' OR guard = 'empty' OR guard = 'redefined' OR guard = 'rekeyed' OR guard = 'history'
           OR guard = 'max_changes' OR guard = 'letter_case' OR guard = 'keyless' OR guard = 'spelling'),
  cause            TEXT NOT NULL,
  since            INTEGER NOT NULL,
  due              INTEGER,  -- NULL: only a person or an edit moves it.
  attempts         INTEGER NOT NULL CHECK (attempts >= 0),
  request          INTEGER NOT NULL,  -- The last that carried it, or 0.
  turn             INTEGER NOT NULL CHECK (turn >= request),  -- That, or a later probe for it.
  rests_in         INTEGER NOT NULL,  -- A run that must not try it again, or 0.
  unanswered_since INTEGER,  -- Set while that request's idempotency key may have been applied.
  doubt            INTEGER,
  earlier_doubt    INTEGER NOT NULL,
  leaving          INTEGER NOT NULL,
  approved         INTEGER NOT NULL,
  -- An earlier version that was perhaps applied, and is resolved first.
  prior_change     INTEGER CHECK (prior_change < id),
  prior_version    INTEGER,
  prior_op         TEXT,
  prior_content    INTEGER,
  prior_digest     INTEGER,
  CHECK (state = 'waiting' OR state = 'failed' OR state = 'invalid' OR (unanswered_since IS NOT NULL AND doubt IS NOT NULL)),
  CHECK (due IS NOT NULL OR (state <> 'waiting' AND state <> 'awaiting')),
  CHECK (due IS NULL OR state <> 'invalid'),
  CHECK ((prior_change IS NULL) = (prior_version + prior_content IS NULL OR prior_op IS NULL OR prior_digest IS NULL))
) STRICT;
INSERT INTO progress VALUES(2199023255554,2,0,'awaiting','none','offered to office',1799083585936,4952683586096,1,2199023255553,2199023255553,0,1799083586096,2199023255554,0,0,0,NULL,NULL,NULL,NULL,NULL);
INSERT INTO progress VALUES(4398046511106,4,0,'in_doubt','none','the connection closed before a reply came',1799083586270,1799083586281,1,4398046511106,4398046511106,0,1799083586279,4398046511106,0,0,0,NULL,NULL,NULL,NULL,NULL);
INSERT INTO progress VALUES(4398046511107,4,0,'in_doubt','none','the connection closed before a reply came',1799083586270,1799083586281,1,4398046511106,4398046511106,0,1799083586279,4398046511107,0,0,0,NULL,NULL,NULL,NULL,NULL);
INSERT INTO progress VALUES(4398046511108,4,0,'in_doubt','none','the connection closed before a reply came',1799083586270,1799083586281,1,4398046511106,4398046511106,0,1799083586279,4398046511108,0,0,0,NULL,NULL,NULL,NULL,NULL);
INSERT INTO progress VALUES(5497558138883,5,0,'waiting','max_changes','',1799083586267,1799083586267,0,0,0,0,NULL,NULL,0,0,0,NULL,NULL,NULL,NULL,NULL);
INSERT INTO progress VALUES(5497558138884,5,0,'waiting','max_changes','',1799083586267,1799083586267,0,0,0,0,NULL,NULL,0,0,0,NULL,NULL,NULL,NULL,NULL);
INSERT INTO progress VALUES(5497558138885,5,0,'waiting','max_changes','',1799083586267,1799083586267,0,0,0,0,NULL,NULL,0,0,0,NULL,NULL,NULL,NULL,NULL);
INSERT INTO progress VALUES(6597069766658,6,0,'failed','none','HTTP 422: {"ok": false}',1799083586284,NULL,1,6597069766658,6597069766658,0,NULL,NULL,0,0,0,NULL,NULL,NULL,NULL,NULL);
INSERT INTO progress VALUES(7696581394435,7,0,'in_doubt','none','the connection closed before a reply came',1799083586292,1799083586328,1,7696581394435,7696581394435,0,1799083586327,7696581394435,0,0,0,NULL,NULL,NULL,NULL,NULL);
INSERT INTO progress VALUES(7696581394436,7,0,'in_doubt','none','the connection closed before a reply came',1799083586292,1799083586332,1,7696581394436,7696581394436,0,1799083586331,7696581394436,0,0,0,NULL,NULL,NULL,NULL,NULL);
INSERT INTO progress VALUES(7696581394439,7,0,'awaiting','none','HTTP 202: {"ok": false}',1799083586292,4952683586336,1,7696581394439,7696581394439,0,1799083586336,7696581394439,0,0,0,NULL,NULL,NULL,NULL,NULL);
INSERT INTO progress VALUES(7696581394440,7,0,'waiting','none','HTTP 409: {"ok": false}',1799083586292,1799083586339,1,7696581394440,7696581394440,0,NULL,NULL,0,0,0,NULL,NULL,NULL,NULL,NULL);
INSERT INTO progress VALUES(7696581394441,7,0,'failed','none','HTTP 422: {"ok": false}',1799083586292,NULL,1,7696581394441,7696581394441,0,NULL,NULL,0,0,0,NULL,NULL,NULL,NULL,NULL);
INSERT INTO progress VALUES(7696581394442,7,0,'invalid','none','total is not a decimal such as 1234.50',1799083586292,NULL,0,0,0,0,NULL,NULL,0,0,0,NULL,NULL,NULL,NULL,NULL);
INSERT INTO progress VALUES(7696581394443,7,0,'waiting','none','waits for the record that it needs in ''customers'' to be acknowledged',1799083586292,1799083586292,0,0,0,0,NULL,NULL,0,0,0,NULL,NULL,NULL,NULL,NULL);
INSERT INTO progress VALUES(7696581394444,7,1,'in_doubt','none','the connection closed before a reply came',1799083586292,1799083586472,1,7696581394438,7696581394438,0,1799083586335,7696581394438,0,0,0,7696581394438,1,'create',7696581394438,37191829942483032);
INSERT INTO progress VALUES(7696581394445,7,1,'in_doubt','none','the connection closed before a reply came',1799083586292,1799083586472,1,7696581394437,7696581394437,0,1799083586332,7696581394437,0,0,0,7696581394437,1,'create',7696581394437,5730008786731961961);
CREATE TABLE tally (
  reconciler INTEGER NOT NULL,
  is_total   INTEGER NOT NULL,
  state      TEXT NOT NULL,
  guard      TEXT NOT NULL,
  stopped    INTEGER NOT NULL,
  cause      TEXT NOT NULL,
  changes    INTEGER NOT NULL CHECK (changes >= 0),
  PRIMARY KEY (reconciler, is_total, state, guard, stopped, cause)
) STRICT, WITHOUT ROWID;
INSERT INTO tally VALUES(2,0,'awaiting','none',0,'offered to office',1);
INSERT INTO tally VALUES(2,1,'awaiting','none',0,'',1);
INSERT INTO tally VALUES(4,0,'in_doubt','none',0,'the connection closed before a reply came',3);
INSERT INTO tally VALUES(4,1,'in_doubt','none',0,'',3);
INSERT INTO tally VALUES(5,0,'waiting','max_changes',0,'',3);
INSERT INTO tally VALUES(5,1,'waiting','max_changes',0,'',3);
INSERT INTO tally VALUES(6,0,'failed','none',1,'HTTP 422: {"ok": false}',1);
INSERT INTO tally VALUES(6,1,'failed','none',1,'',1);
INSERT INTO tally VALUES(7,0,'awaiting','none',0,'HTTP 202: {"ok": false}',1);
INSERT INTO tally VALUES(7,0,'failed','none',1,'HTTP 422: {"ok": false}',1);
INSERT INTO tally VALUES(7,0,'in_doubt','none',0,'the connection closed before a reply came',4);
INSERT INTO tally VALUES(7,0,'invalid','none',1,'total is not a decimal such as 1234.50',1);
INSERT INTO tally VALUES(7,0,'waiting','none',0,'HTTP 409: {"ok": false}',1);
INSERT INTO tally VALUES(7,0,'waiting','none',0,'waits for the record that it needs in ''customers'' to be acknowledged',1);
INSERT INTO tally VALUES(7,1,'awaiting','none',0,'',1);
INSERT INTO tally VALUES(7,1,'failed','none',1,'',1);
INSERT INTO tally VALUES(7,1,'in_doubt','none',0,'',4);
INSERT INTO tally VALUES(7,1,'invalid','none',1,'',1);
INSERT INTO tally VALUES(7,1,'waiting','none',0,'',2);
CREATE TABLE remote_id (
  origin INTEGER PRIMARY KEY,
  value  TEXT NOT NULL
) STRICT;
INSERT INTO remote_id VALUES(2199023255553,'"V-1"');
INSERT INTO remote_id VALUES(3298534883329,'"OLD-1"');
INSERT INTO remote_id VALUES(6597069766657,'"OLD-101"');
INSERT INTO remote_id VALUES(7696581394433,'"OLD-1"');
INSERT INTO remote_id VALUES(7696581394434,'"OLD-2"');
CREATE TABLE intent (
  id              INTEGER PRIMARY KEY,
  run             INTEGER NOT NULL,
  idempotency_key TEXT NOT NULL,
  op              TEXT NOT NULL,
  probe           INTEGER NOT NULL,
  target          TEXT NOT NULL,
  digest          INTEGER NOT NULL,  -- Of its bytes, which the payloads and the definition give again.
  members         TEXT NOT NULL CHECK (members <> ''),  -- Changes in order, by their count: '1-500,502'.
  sent_at         INTEGER NOT NULL
) STRICT;
INSERT INTO intent VALUES(3298534883330,4,'fd615552-add1-4732-8000-030000000002','create',0,'POST /payments',5044053682404773966,'2',1799083586612);
CREATE TABLE request (
  id              INTEGER PRIMARY KEY,
  run             INTEGER NOT NULL,
  idempotency_key TEXT NOT NULL,
  op              TEXT NOT NULL CHECK (op = 'create' OR op = 'update' OR op = 'delete'),
  probe           INTEGER NOT NULL,
  target          TEXT NOT NULL,
  digest          INTEGER NOT NULL,
  members         TEXT NOT NULL CHECK (members <> ''),
  sent_at         INTEGER NOT NULL,
  answered_at     INTEGER NOT NULL,
  status          INTEGER,  -- NULL: no answer came, and `reply` says why.
  headers         TEXT NOT NULL,
  reply           BLOB NOT NULL
) STRICT;
INSERT INTO request VALUES(1099511627777,1,'f381415c-03d5-480f-8000-010000000001','create',0,'UPSERT contacts',-2495131750637578284,'1-2',1799083585975,1799083585986,0,'',X'636f6d6d69747465642032206f662032');
INSERT INTO request VALUES(3298534883329,1,'38832e1c-fe55-4f39-8000-030000000001','create',0,'POST /payments',-5040885990485283060,'1',1799083585971,1799083585974,200,'',X'7b226f6b223a20747275652c20226964223a20224f4c442d31227d');
INSERT INTO request VALUES(4398046511105,1,'f40ff280-b21d-44a1-8000-040000000001','create',0,'POST /stock',5832551846706486375,'1',1799083585999,1799083586001,200,'',X'5b7b226964223a20312c20226f6b223a20747275657d5d');
INSERT INTO request VALUES(4398046511106,2,'104c3b1d-b084-4e6e-8000-040000000002','create',0,'POST /stock',-3531575646733019064,'2-4',1799083586279,1799083586281,NULL,'',X'74686520636f6e6e656374696f6e20636c6f736564206265666f72652061207265706c792063616d65');
INSERT INTO request VALUES(5497558138881,1,'e5a6b8f9-c78a-4f72-8000-050000000001','create',0,'UPSERT prices',-1021380117825326906,'1-2',1799083586032,1799083586055,0,'',X'636f6d6d69747465642032206f662032');
INSERT INTO request VALUES(6597069766657,1,'e461c227-4c2f-441b-8000-060000000001','create',0,'POST /customers',-2724644049153901836,'1',1799083586059,1799083586060,200,'',X'7b226f6b223a20747275652c20226964223a20224f4c442d313031227d');
INSERT INTO request VALUES(6597069766658,2,'2520c061-3d7e-435d-8000-060000000002','create',0,'POST /customers',2751823354909440763,'2',1799083586308,1799083586309,422,'',X'7b226f6b223a2066616c73657d');
INSERT INTO request VALUES(7696581394433,1,'d387cf8c-dd55-45ac-8000-070000000001','create',0,'POST /orders',3892564163372094083,'1',1799083586075,1799083586076,200,'',X'7b226f6b223a20747275652c20226964223a20224f4c442d31227d');
INSERT INTO request VALUES(7696581394434,1,'d387cf8c-dd55-45ac-8000-070000000002','create',0,'POST /orders',-4360747801332466629,'2',1799083586079,1799083586080,200,'',X'7b226f6b223a20747275652c20226964223a20224f4c442d32227d');
INSERT INTO request VALUES(7696581394435,2,'9a549142-d31f-4f0c-8000-070000000003','update',0,'PUT /orders/OLD-2',-6603297742154109906,'3',1799083586327,1799083586328,NULL,'',X'74686520636f6e6e656374696f6e20636c6f736564206265666f72652061207265706c792063616d65');
INSERT INTO request VALUES(7696581394436,2,'9a549142-d31f-4f0c-8000-070000000004','create',0,'POST /orders',-2736366616882106395,'4',1799083586331,1799083586332,NULL,'',X'74686520636f6e6e656374696f6e20636c6f736564206265666f72652061207265706c792063616d65');
INSERT INTO request VALUES(7696581394437,2,'9a549142-d31f-4f0c-8000-070000000005','create',0,'POST /orders',-3748613351764916846,'5',1799083586332,1799083586332,NULL,'',X'74686520636f6e6e656374696f6e20636c6f736564206265666f72652061207265706c792063616d65');
INSERT INTO request VALUES(7696581394438,2,'9a549142-d31f-4f0c-8000-070000000006','create',0,'POST /orders',-8009345282346364529,'6',1799083586335,1799083586336,NULL,'',X'74686520636f6e6e656374696f6e20636c6f736564206265666f72652061207265706c792063616d65');
INSERT INTO request VALUES(7696581394439,2,'9a549142-d31f-4f0c-8000-070000000007','create',0,'POST /orders',-2438113454217340258,'7',1799083586336,1799083586336,202,'',X'7b226f6b223a2066616c73657d');
INSERT INTO request VALUES(7696581394440,2,'9a549142-d31f-4f0c-8000-070000000008','create',0,'POST /orders',7999959419454170701,'8',1799083586339,1799083586339,409,'',X'7b226f6b223a2066616c73657d');
INSERT INTO request VALUES(7696581394441,2,'9a549142-d31f-4f0c-8000-070000000009','create',0,'POST /orders',1055987064489900361,'9',1799083586339,1799083586340,422,'',X'7b226f6b223a2066616c73657d');
CREATE TABLE step (
  first_change INTEGER NOT NULL,
  request      INTEGER NOT NULL,  -- 0 for a person or a client,
  who          TEXT NOT NULL,     -- whom this names.
  at           INTEGER NOT NULL,
  what         TEXT NOT NULL,
  last_change  INTEGER NOT NULL CHECK (last_change >= first_change AND last_change >> 7 = first_change >> 7),
  detail       TEXT NOT NULL,
  PRIMARY KEY (first_change, request, who, at, what, last_change)
) STRICT, WITHOUT ROWID;
INSERT INTO step VALUES(1099511627777,1099511627777,'',1799083585986,'acknowledged',1099511627778,'');
INSERT INTO step VALUES(2199023255553,0,'office',1799083586096,'offered',2199023255554,'');
INSERT INTO step VALUES(2199023255553,0,'office',1799083586101,'acknowledged',2199023255553,'');
INSERT INTO step VALUES(3298534883329,3298534883329,'',1799083585974,'acknowledged',3298534883329,'');
INSERT INTO step VALUES(4398046511105,4398046511105,'',1799083586001,'acknowledged',4398046511105,'');
INSERT INTO step VALUES(4398046511106,4398046511106,'',1799083586281,'in_doubt',4398046511108,'the connection closed before a reply came');
INSERT INTO step VALUES(5497558138881,5497558138881,'',1799083586055,'acknowledged',5497558138882,'');
INSERT INTO step VALUES(6597069766657,6597069766657,'',1799083586060,'acknowledged',6597069766657,'');
INSERT INTO step VALUES(6597069766658,6597069766658,'',1799083586309,'refused',6597069766658,'HTTP 422: {"ok": false}');
INSERT INTO step VALUES(7696581394433,7696581394433,'',1799083586076,'acknowledged',7696581394433,'');
INSERT INTO step VALUES(7696581394434,7696581394434,'',1799083586080,'acknowledged',7696581394434,'');
INSERT INTO step VALUES(7696581394435,7696581394435,'',1799083586328,'in_doubt',7696581394435,'the connection closed before a reply came');
INSERT INTO step VALUES(7696581394436,7696581394436,'',1799083586332,'in_doubt',7696581394436,'the connection closed before a reply came');
INSERT INTO step VALUES(7696581394437,7696581394437,'',1799083586332,'in_doubt',7696581394437,'the connection closed before a reply came');
INSERT INTO step VALUES(7696581394438,7696581394438,'',1799083586336,'in_doubt',7696581394438,'the connection closed before a reply came');
INSERT INTO step VALUES(7696581394439,7696581394439,'',1799083586336,'accepted',7696581394439,'HTTP 202: {"ok": false}');
INSERT INTO step VALUES(7696581394440,7696581394440,'',1799083586339,'retry',7696581394440,'HTTP 409: {"ok": false}');
INSERT INTO step VALUES(7696581394441,7696581394441,'',1799083586340,'refused',7696581394441,'HTTP 422: {"ok": false}');
CREATE TABLE saved_rows (
  id         INTEGER PRIMARY KEY,
  reconciler INTEGER NOT NULL,
  run        INTEGER NOT NULL,
  request    INTEGER NOT NULL,
  earliest   INTEGER NOT NULL,  -- Of its changes.
  saved_at   INTEGER NOT NULL,
  table_name TEXT NOT NULL,
  columns    TEXT NOT NULL,
  lines      TEXT NOT NULL
) STRICT;
INSERT INTO saved_rows VALUES(1,1,1,1099511627777,1099511627777,1799083585975,'contacts','["code","name"]',replace('1099511627777-4263958223484142040\n10995116277783336385451164633294','\n',char(10)));
INSERT INTO saved_rows VALUES(2,5,1,5497558138881,5497558138881,1799083586032,'prices','["id","price"]',replace('549755813888176577825598866717651	99\n5497558138882-9147559024350859062','\n',char(10)));
CREATE TABLE connection (
  name            TEXT PRIMARY KEY,
  paused_at       INTEGER,
  paused_until    INTEGER CHECK ((paused_at IS NULL) = (paused_until IS NULL)),  -- By the remote's Retry-After.
  acknowledged_at INTEGER
) STRICT, WITHOUT ROWID;
INSERT INTO connection VALUES('accounts',NULL,NULL,1799083585987);
INSERT INTO connection VALUES('remote',NULL,NULL,1799083585975);
CREATE TABLE pace (
  connection TEXT NOT NULL,
  request    INTEGER NOT NULL,
  at         INTEGER NOT NULL,
  PRIMARY KEY (connection, request)
) STRICT, WITHOUT ROWID;
CREATE TABLE caller (
  subject          TEXT NOT NULL,
  client           TEXT NOT NULL,
  kind             TEXT NOT NULL CHECK (kind IN ('pull', 'ack', 'upload')),
  calls            INTEGER NOT NULL,
  rows_requested   INTEGER NOT NULL,
  rows_affected    INTEGER NOT NULL,
  last_at          INTEGER NOT NULL,
  unanswered_since INTEGER,  -- Of pulls: the first to give it records since it last answered any.
  PRIMARY KEY (subject, client, kind)
) STRICT, WITHOUT ROWID;
INSERT INTO caller VALUES('invoices','office','ack',1,1,1,1799083586101,NULL);
INSERT INTO caller VALUES('invoices','office','pull',1,2,0,1799083586097,NULL);
INSERT INTO caller VALUES('uploads','office','upload',2,4,3,1799083585893,NULL);
CREATE TABLE upload (
  id              INTEGER PRIMARY KEY,
  inbox           TEXT NOT NULL,
  client          TEXT NOT NULL,
  scope           TEXT NOT NULL,  -- The client's, at the time.
  received_at     INTEGER NOT NULL,
  idempotency_key TEXT NOT NULL,
  digest          TEXT NOT NULL,
  status          INTEGER NOT NULL DEFAULT 0,  -- Of the reply. 0 until the body has been read.
  rows_requested  INTEGER NOT NULL DEFAULT 0,
  rows_affected   INTEGER NOT NULL DEFAULT 0,
  reply           TEXT NOT NULL DEFAULT ''
) STRICT;
INSERT INTO upload VALUES(1,'uploads','office','{}',1799083585874,'first','776cdf204ac595365cd146356cc701a69eb5f79c2aeed7be8c03224228bc6d65',200,2,2,replace('{"rows_requested": 2, "rows_affected": 2, "upload": 1, "results": [{"position":0,"result":"stored","error":null},{"position":1,"result":"stored","error":null}]}\n','\n',char(10)));
INSERT INTO upload VALUES(2,'uploads','office','{}',1799083585893,'','751df04b5efa9f23141c9d753ce5d322b61cad3a409804dd3256487b292ffe7d',207,2,1,replace('{"rows_requested": 2, "rows_affected": 1, "upload": 2, "results": [{"position":0,"result":"updated","error":null},{"position":1,"result":"invalid","error":"code is part of the key, and is missing or empty"}]}\n','\n',char(10)));
CREATE TABLE upload_body (
  upload INTEGER PRIMARY KEY REFERENCES upload ON DELETE CASCADE,
  body   BLOB NOT NULL
) STRICT;
INSERT INTO upload_body VALUES(1,X'5b7b22636f6465223a202241222c20226e616d65223a2022416461227d2c207b22636f6465223a202242222c20226e616d65223a2022426f62227d5d');
INSERT INTO upload_body VALUES(2,X'5b7b22636f6465223a202242222c20226e616d65223a2022426f626279227d2c207b226e616d65223a20226e6f20636f6465227d5d');
CREATE TABLE inbox (
  name         TEXT PRIMARY KEY,
  reading      TEXT NOT NULL,  -- Those settings.
  read_through INTEGER NOT NULL
) STRICT, WITHOUT ROWID;
INSERT INTO inbox VALUES('uploads',replace('code\n$\n','\n',char(10)),2);
CREATE TABLE inbox_record (
  id     INTEGER PRIMARY KEY,
  inbox  TEXT NOT NULL,
  key    TEXT NOT NULL,
  upload INTEGER NOT NULL,
  record TEXT NOT NULL,
  UNIQUE (inbox, key)
) STRICT;
INSERT INTO inbox_record VALUES(1,'uploads','code=A',1,'{"code":"A","name":"Ada"}');
INSERT INTO inbox_record VALUES(2,'uploads','code=B',2,'{"code":"B","name":"Bobby"}');
CREATE TABLE arrival (
  inbox    TEXT NOT NULL,
  key      TEXT NOT NULL,
  upload   INTEGER NOT NULL,
  position INTEGER NOT NULL,
  result   TEXT NOT NULL
    CHECK (result = 'stored' OR result = 'updated' OR result = 'repeat' OR result = 'stale' OR result = 'invalid'),
  error    TEXT NOT NULL,
  PRIMARY KEY (inbox, key, upload, position)
) STRICT, WITHOUT ROWID;
INSERT INTO arrival VALUES('uploads','',2,1,'invalid','code is part of the key, and is missing or empty');
INSERT INTO arrival VALUES('uploads','code=A',1,0,'stored','');
INSERT INTO arrival VALUES('uploads','code=B',1,1,'stored','');
INSERT INTO arrival VALUES('uploads','code=B',2,0,'updated','');
CREATE INDEX change_set_age ON change_set (first_change >> 40, found_at);
CREATE TRIGGER open_in BEFORE INSERT ON open_change BEGIN
  SELECT RAISE(ABORT, 'a change cannot be open twice')
  WHERE (SELECT first_change FROM open_change WHERE last_change >= new.first_change ORDER BY last_change) <= new.last_change;
  UPDATE reconciler SET open = open + new.last_change - new.first_change + 1 WHERE id = new.last_change >> 40;
END;
CREATE TRIGGER open_out AFTER DELETE ON open_change BEGIN
  UPDATE reconciler SET open = open - (old.last_change - old.first_change + 1) WHERE id = old.last_change >> 40;
END;
CREATE INDEX progress_queue ON progress (reconciler, early, turn) WHERE due IS NOT NULL AND guard = 'none';
CREATE INDEX progress_age ON progress (reconciler, since);
CREATE UNIQUE INDEX progress_prior ON progress (prior_change) WHERE prior_change IS NOT NULL;
CREATE INDEX tally_size ON tally (reconciler, changes) WHERE is_total = 0;
CREATE TRIGGER progress_is_open BEFORE INSERT ON progress
WHEN (SELECT last_change FROM change_set WHERE first_change <= new.id ORDER BY first_change DESC) >= new.id BEGIN
  SELECT RAISE(ABORT, 'a change that is not open has no progress')
  WHERE (SELECT first_change <= new.id FROM open_change WHERE last_change >= new.id ORDER BY last_change) IS NOT 1;
END;
CREATE TRIGGER progress_whole BEFORE UPDATE ON progress BEGIN
  SELECT RAISE(ABORT, 'progress rows are replaced whole');
END;
CREATE INDEX saved_rows_run ON saved_rows (reconciler, run);
CREATE INDEX saved_rows_change ON saved_rows (reconciler, earliest);
CREATE INDEX pace_age ON pace (connection, at);
CREATE INDEX upload_order ON upload (inbox, id);
CREATE UNIQUE INDEX upload_key ON upload (inbox, client, idempotency_key) WHERE idempotency_key <> '';
CREATE INDEX inbox_record_upload ON inbox_record (upload);
CREATE INDEX arrival_upload ON arrival (upload);
CREATE INDEX arrival_invalid ON arrival (inbox, upload, position) WHERE result = 'invalid';
COMMIT;
