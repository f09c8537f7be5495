"""Keep the executor busy with what the tuner asks for, and tell it of each run as it ends."""

from threadpoolctl import ThreadpoolController

from gdcli.solve.options import RowsShown
from gdcli.solve.trace import Observer, shown_cycles
from gdcli.tuning.ledger import Ledger
from gdcli.tuning.parameters import Domain, Setting
from gdcli.tuning.search import Row, Search
from gdcli.tuning.surrogate.tuner import Tuner

METHOD = "model"


def search_by_model(
    ledger: Ledger, domain: Domain, start: Setting, seed: int, rows: RowsShown, observer: Observer
) -> Search:
    search, tuner = Search(ledger, METHOD, start), Tuner(domain, start, ledger.budget, seed)
    write, libraries = observer.rows() if observer.rows else None, ThreadpoolController()

    def tell() -> None:
        for cycle in range(search.cycles, len(ledger.runs)):
            search.cycles = cycle + 1
            tuner.tell(ledger.runs[cycle].setting, ledger.runs[cycle].value)
            if write:
                write(_row(ledger, cycle))

    def ask() -> Setting | None:
        with libraries.limit(limits=1):  # more threads would only take cores from the runs
            return tuner.ask(ledger.pending)

    with search.stoppable():
        tell()
        while True:
            if setting := ledger.has_room and ask():
                ledger.start(setting)
            elif not ledger.pending:
                break
            ledger.collect(block=not setting)
            tell()
    tell()
    if tuner.record.working:
        with libraries.limit(limits=1):
            search.start, search.end = tuner.start_and_result()
    search.rows = [_row(ledger, cycle) for cycle in shown_cycles(search.cycles, rows)]
    return search


def _row(ledger: Ledger, cycle: int) -> Row:
    setting, value, _ = ledger.runs[cycle]
    row = {"cycle": cycle, "rate": None, "precision": None, "solution": setting}
    return row | {"value": ledger.scale.shown(value), "evaluations": cycle + 1}
