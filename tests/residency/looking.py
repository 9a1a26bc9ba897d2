"""What a session holds, in memory and on the disk."""

from smithlib.core.entryjson import entry_to_json


def texts(sessions, id):
    with sessions.view(id) as view:
        return [entry.text for entry in view.entries()]


def stored_texts(store, id):
    with store.open(id) as reader:
        return [entry.text for entry in reader.entries()]


def picture(reader):
    return {
        "entries": [entry_to_json(entry) for entry in reader.entries()],
        "leaf": reader.leaf,
        "branch": [entry.number for entry in reader.branch()],
        "effective": [entry.number for entry in reader.effective()],
        "tail": [entry.number for entry in reader.tail(3)],
    }


def tiers(sessions):
    status = sessions.status()
    return status["hot_sessions"], status["active_cold_sessions"], status["paged_out_sessions"]


def slot_of(sessions, id):
    return sessions._table.find(id)
