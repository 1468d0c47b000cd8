-- Each act makes a new version, and a series' newest version is in force.
CREATE TABLE baselines (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    series INTEGER NOT NULL REFERENCES series,
    action TEXT NOT NULL,
    made_at TEXT NOT NULL,
    made_by TEXT NOT NULL,
    note TEXT NOT NULL
) STRICT;

CREATE TABLE baseline_scans (
    baseline INTEGER NOT NULL REFERENCES baselines,
    scan INTEGER NOT NULL REFERENCES scans,
    PRIMARY KEY (baseline, scan)
) STRICT, WITHOUT ROWID;
