-- The queue. A run has a due time if the schedule asked for it, and none if a person did.
CREATE TABLE runs (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    campaign TEXT,
    state TEXT NOT NULL,
    queued_at TEXT NOT NULL,
    due_at TEXT,
    scan INTEGER REFERENCES scans,
    duration_s REAL,
    explanation TEXT,
    UNIQUE (campaign, due_at)
) STRICT;
CREATE INDEX runs_by_state ON runs (state);
CREATE INDEX runs_by_campaign ON runs (campaign, state);

-- What the service must not forget at a restart: pausing, the schedule, and the outbox's places.
CREATE TABLE memory (
    key TEXT PRIMARY KEY,
    value TEXT NOT NULL
) STRICT;
INSERT INTO memory VALUES ('folder_id', json_quote(lower(hex(randomblob(8)))));

CREATE INDEX events_by_type ON events (type);
