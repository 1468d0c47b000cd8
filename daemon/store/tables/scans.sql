CREATE TABLE series (
    id INTEGER PRIMARY KEY,
    station TEXT NOT NULL,
    source TEXT NOT NULL
) STRICT;

CREATE TABLE scans (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    series INTEGER NOT NULL REFERENCES series,
    state TEXT NOT NULL,
    started_at TEXT NOT NULL,
    finished_at TEXT,
    stopped_because TEXT,
    alarm INTEGER NOT NULL DEFAULT 0,
    findings TEXT,
    provenance TEXT NOT NULL
) STRICT;
CREATE INDEX scans_by_series ON scans (series);
CREATE INDEX scans_by_state ON scans (state);

CREATE TABLE steps (
    scan INTEGER NOT NULL REFERENCES scans,
    number INTEGER NOT NULL,
    state TEXT NOT NULL DEFAULT 'planned',
    step TEXT NOT NULL,
    PRIMARY KEY (scan, number)
) STRICT;
CREATE INDEX steps_by_state ON steps (scan, state, number);

-- `volts` is little-endian float32.
CREATE TABLE waveforms (
    id INTEGER PRIMARY KEY,
    scan INTEGER NOT NULL,
    step INTEGER NOT NULL,
    position INTEGER NOT NULL,
    path TEXT NOT NULL,
    stored_at TEXT NOT NULL,
    header TEXT NOT NULL,
    crc32 INTEGER NOT NULL,
    volts BLOB NOT NULL,
    UNIQUE (scan, step, position),
    FOREIGN KEY (scan, step) REFERENCES steps
) STRICT;
CREATE TRIGGER waveforms_never_change BEFORE UPDATE ON waveforms
BEGIN SELECT RAISE(ABORT, 'a stored waveform never changes'); END;

CREATE TABLE verdicts (
    id INTEGER PRIMARY KEY,
    scan INTEGER NOT NULL REFERENCES scans,
    stage TEXT NOT NULL,
    path TEXT NOT NULL,
    verdict TEXT NOT NULL
) STRICT;
CREATE INDEX verdicts_by_scan ON verdicts (scan, stage);
CREATE TRIGGER verdicts_never_change BEFORE UPDATE ON verdicts
BEGIN SELECT RAISE(ABORT, 'verdicts are appended, never overwritten'); END;

-- `pixels` is little-endian float32.
CREATE TABLE maps (
    scan INTEGER NOT NULL REFERENCES scans,
    name TEXT NOT NULL,
    header TEXT NOT NULL,
    pixels BLOB NOT NULL,
    PRIMARY KEY (scan, name)
) STRICT;

CREATE TABLE events (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    time TEXT NOT NULL,
    scan INTEGER,
    type TEXT NOT NULL,
    data TEXT NOT NULL
) STRICT;
