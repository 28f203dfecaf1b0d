"""Everything that an interface (HTTP, MCP, Firecrawl, the dashboard) can do. Interfaces never query the database.

Each subject has a class in a module of its own. To add a subject, add a module and an attribute of `Service`.
"""

from api.service.insights import Insights
from api.service.jobs import JobService
from api.service.keys import Keys
from api.service.monitoring import Monitoring
from api.service.monitors import Monitors
from api.service.schedules import Schedules
from api.service.search import PassageSearch
from api.service.uploads import Uploads
from common.settings import Settings


class Service(JobService):
    """The operations on jobs, with every other subject as an attribute."""

    def __init__(self, settings: Settings) -> None:
        super().__init__(settings)
        self.insights = Insights(self.db, settings)
        self.keys = Keys(self.db, settings)
        self.monitoring = Monitoring(self.db, self.queue, settings)
        self.schedules = Schedules(self)
        self.monitors = Monitors(self, self.schedules)
        self.search = PassageSearch(self.db, is_closing=lambda: self.closing)
        self.uploads = Uploads(self.db)
