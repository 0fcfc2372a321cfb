"""What the server gets ready once the first visitor has a picture to look at."""

import os
import pkgutil
import threading
import time
from importlib import import_module

from gnnviz import ui
from gnnviz.late import SLOW, late
from gnnviz.training.pool import Pool
from gnnviz.ui import opening

# Seconds. The browser draws on the same cores, so it gets a moment to itself.
LONGEST_WAIT, DRAWING_TIME = 5.0, 1.2
CORES_FOR_A_PAGE = 2
first_page = threading.Event()


def warm_up(pool: Pool) -> None:
    # The first picture of an opened run needs a worker. Any other would only lose a core to it.
    if is_early := bool(opening.runs) or (os.cpu_count() or 1) > CORES_FOR_A_PAGE:
        pool.warm_up()
    first_page.wait(LONGEST_WAIT)
    time.sleep(DRAWING_TIME)
    if not is_early:
        pool.warm_up()
    for view in pkgutil.walk_packages(ui.__path__, f"{ui.__name__}."):
        import_module(view.name)
    for module in SLOW:
        late(module)
