"""The session file: smith-format(5) in code. The rest of smith uses only the names exported here.

Each is loaded when it is first asked for, so a command that only reads pays nothing for the writer.
__init__.pyi lists the same names for type checkers.
"""

_EXPORTS = {
    # Reading
    "history": "History",
    "reader": "Reader",
    "entry": "StoredEntry",
    "annexes": "Digest",
    "summary": "LABELS Summary check_label",
    "follow": "Follower",
    "source_files": "SourceBatch SourceFile SourceRole SourceVersion StoredSource",
    "searchtext": (
        "ESCAPE_SEQUENCE UNFINISHED_ESCAPE fold_case has_odd_case is_irregular spaced_words "
        "unfinished_escape vocabulary without_escapes"
    ),
    "verify": "check_file is_sound_between split_points unfinished_write",
    "rawbytes": "file_range leftover_bytes record_bytes source_bytes",
    "memory": "MemoryEntry",
    "segmenttext": "Hit SegmentText segment_texts",
    "skim": "FileEnd NeedsReader skim_files",
    "duplication": "copy_file",
    "digest_rows": "ChangeRow decode_change_rows decode_changed_paths decode_usage_rows encode_change_rows "
    "encode_usage_rows",
    # Writing
    "writer": "Writer",
    "source_writer": "VersionWriter",
    "rules": "check_entry check_number check_remembered",
    "payload": "decode_value encode_value",
    "pages": "ID_BYTES",
    # Files
    "disk": "LOCAL Disk",
    "remote": "RemoteDisk",
    "lock": "locked",
    "notify": "Notifier",
    "repair": "leftovers remove_leftovers remove_session",
    "staging": "StagedFile make_folders remove_abandoned write_all",
}
_MODULES = {name: module for module, names in _EXPORTS.items() for name in names.split()}


def __getattr__(name: str) -> object:
    if name not in _MODULES:
        raise AttributeError(f"smithlib.storage exports no {name}")
    globals()[name] = value = getattr(__import__(_MODULES[name], globals(), None, [name], 1), name)
    return value
