-- `threshold` is null where a path had an index but was not judged by it.
CREATE TABLE damage_indices (
    series INTEGER NOT NULL REFERENCES series,
    path TEXT NOT NULL,
    scan INTEGER NOT NULL REFERENCES scans,
    time TEXT NOT NULL,
    temperature_c REAL,
    damage_index REAL NOT NULL,
    threshold REAL,
    PRIMARY KEY (series, path, scan)
) STRICT, WITHOUT ROWID;

-- Each sighting of a change along a pipe. `day` is null if the scan's time is not known.
CREATE TABLE located_changes (
    series INTEGER NOT NULL REFERENCES series,
    scan INTEGER NOT NULL REFERENCES scans,
    day REAL,
    distance_m REAL NOT NULL,
    cross_section_percent REAL NOT NULL
) STRICT;
CREATE INDEX located_changes_by_scan ON located_changes (series, scan);

-- For each concern, the scans in a row that have had it, or that have been free of it.
CREATE TABLE concerns (
    series INTEGER NOT NULL REFERENCES series,
    key TEXT NOT NULL,
    category TEXT NOT NULL,
    present INTEGER NOT NULL,
    absent INTEGER NOT NULL,
    PRIMARY KEY (series, key)
) STRICT;
