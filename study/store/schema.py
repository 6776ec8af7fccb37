"""The tables of `answers.sqlite`. A change to them needs a new version and a migration."""

FORMAT_VERSION = 1
APPLICATION_ID = 0x4154524D  # "ATRM"

_ANSWER = """
    id TEXT PRIMARY KEY,
    visit TEXT NOT NULL REFERENCES visits ON DELETE CASCADE,
    at TEXT, kiosk TEXT, device TEXT"""
_TRIAL = f"""{_ANSWER},
    position INTEGER NOT NULL, status TEXT NOT NULL, practice INTEGER NOT NULL, flag TEXT"""

SCHEMA = f"""
PRAGMA journal_mode = WAL;
BEGIN;
PRAGMA application_id = {APPLICATION_ID};
PRAGMA user_version = {FORMAT_VERSION};
CREATE TABLE notes (key TEXT PRIMARY KEY, json TEXT NOT NULL);
CREATE TABLE configurations (id TEXT PRIMARY KEY, json TEXT NOT NULL);
CREATE TABLE clips (
    id TEXT PRIMARY KEY, name TEXT NOT NULL, task TEXT NOT NULL, agent TEXT NOT NULL,
    steps INTEGER NOT NULL, fps REAL NOT NULL, driver TEXT NOT NULL, success INTEGER,
    had_video INTEGER NOT NULL
);
CREATE TABLE clip_steps (id TEXT PRIMARY KEY REFERENCES clips, npz BLOB NOT NULL);
CREATE TABLE visits (
    id TEXT PRIMARY KEY, source TEXT NOT NULL, status TEXT NOT NULL,
    configuration TEXT REFERENCES configurations, label TEXT, code TEXT, stage TEXT,
    started_at TEXT, ended_at TEXT, seed INTEGER, app_version TEXT, kiosk TEXT, condition TEXT,
    block_order TEXT, planned_trials INTEGER, repeat INTEGER,
    excluded_reason TEXT, exclusion_changed_at TEXT
);
CREATE TABLE responses ({_ANSWER}, item TEXT NOT NULL, value INTEGER);
CREATE TABLE ratings ({_TRIAL},
    clip TEXT NOT NULL REFERENCES clips, window INTEGER NOT NULL,
    start INTEGER NOT NULL, stop INTEGER NOT NULL, full_window INTEGER NOT NULL,
    value INTEGER CHECK (value BETWEEN -2 AND 2), delay_s REAL, reward REAL,
    CHECK ((status = 'answered') = (value IS NOT NULL))
);
CREATE TABLE comparisons ({_TRIAL},
    left_clip TEXT NOT NULL REFERENCES clips,
    left_start INTEGER NOT NULL, left_stop INTEGER NOT NULL,
    right_clip TEXT NOT NULL REFERENCES clips,
    right_start INTEGER NOT NULL, right_stop INTEGER NOT NULL,
    outcome TEXT CHECK (outcome IN ('left', 'right', 'equal', 'incomparable')),
    decision_s REAL, replays INTEGER NOT NULL, chosen_by TEXT, count INTEGER NOT NULL,
    CHECK ((status = 'answered') = (outcome IS NOT NULL))
);
CREATE TABLE events (
    id TEXT PRIMARY KEY, kind TEXT NOT NULL, visit TEXT REFERENCES visits ON DELETE CASCADE,
    at TEXT, kiosk TEXT, detail TEXT NOT NULL
);
CREATE TABLE refusals (id TEXT PRIMARY KEY) WITHOUT ROWID;
CREATE TABLE deletions (digest TEXT PRIMARY KEY) WITHOUT ROWID;
CREATE TABLE suggestions (
    rank INTEGER PRIMARY KEY,
    left_clip TEXT NOT NULL, left_start INTEGER NOT NULL, left_stop INTEGER NOT NULL,
    right_clip TEXT NOT NULL, right_start INTEGER NOT NULL, right_stop INTEGER NOT NULL
);
CREATE INDEX visits_by_source ON visits (source);
CREATE UNIQUE INDEX responses_by_visit ON responses (visit, item);
CREATE INDEX ratings_by_visit ON ratings (visit, position);
CREATE INDEX comparisons_by_visit ON comparisons (visit, position);
CREATE INDEX events_by_visit ON events (visit);
COMMIT;
"""
