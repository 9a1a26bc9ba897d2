"""One module for each agent. A new module with a subclass of Driver is found, installed and tested."""

import importlib
import pkgutil

from tests.real_agents.driver import Driver

for module in pkgutil.iter_modules(__path__):
    importlib.import_module(f"{__name__}.{module.name}")

_FAMILIES = Driver.__subclasses__()
DRIVERS = {driver.name: driver for family in _FAMILIES for driver in (family, *family.__subclasses__())}
