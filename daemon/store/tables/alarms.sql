-- An alarm without a series concerns the whole data folder.
CREATE TABLE alarms (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    series INTEGER REFERENCES series,
    category TEXT NOT NULL,
    key TEXT NOT NULL,
    message TEXT NOT NULL,
    scan INTEGER REFERENCES scans,
    raised_at TEXT NOT NULL,
    acknowledged_at TEXT,
    acknowledged_by TEXT,
    note TEXT,
    cleared_at TEXT,
    cleared_by TEXT,
    cleared_because TEXT
) STRICT;
CREATE UNIQUE INDEX standing_alarms ON alarms (key, coalesce(series, 0)) WHERE cleared_at IS NULL;
