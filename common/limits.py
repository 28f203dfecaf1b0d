"""The stated limits. Each is far above real use; past it comes a quick refusal. `docs/limits.md` lists them."""

MIB = 1 << 20

REQUEST_BYTES = 32 * MIB
URLS_PER_JOB = 100_000
URL_LENGTH = 8_192
PAGES_PER_JOB = 10_000_000
FRONTIER_ROWS = 20_000_000
LINKS_PER_PAGE = 500_000
PATTERNS = 1_000
PATTERN_LENGTH = 2_000
JOB_SECONDS = 90 * 86_400
SCHEDULES = 10_000  # Of one caller.
KEPT_RUNS = 10_000  # Of one schedule.
MONITORED_JOBS = 1_000  # The latest, which Flower lists.

BODY_BYTES = 50 * MIB  # After decompression. Also the sitemap protocol's own cap.
REDIRECTS = 20
SITEMAP_DEPTH = 5
SITEMAPS_PER_JOB = 50_000

PDF_PAGES = 5_000
OCR_PAGES = 500  # Of one PDF.
OCR_PAGE_SECONDS = 120
UNPACKED_BYTES = 512 * MIB  # Of an office document or an EPUB.
DOCUMENT_SHEETS = 5_000
DOCUMENT_CELLS = 4_000_000  # anydoc applies the same limit to workbooks.
UPLOAD_SECONDS = 86_400  # How long an uploaded file is kept.
DOCUMENT_CPU_SECONDS = 300  # Without Tesseract's.
DOCUMENT_MEMORY_BYTES = 4_096 * MIB

RECORD_FIELDS = 500
RECORD_CHARS = 50_000_000  # In the records of one page.
SCHEMA_BYTES = 100_000
LLM_PARTS = 200  # That one page is split into for the language model.
LLM_SECONDS = 600  # For one reply.
LLM_RATE_LIMIT_SECONDS = 3_600  # How long one call waits for rate limits in all.

PAGE_ATTEMPTS = 3
THROTTLED_ATTEMPTS = 6  # A 429 or 503 says "later", so it earns more tries than a fault does.
OUTAGES = 6  # That may begin while one page is being read. Past this, the page is taken to be their cause.
BACKOFF_SECONDS = 120
CRAWL_DELAY_SECONDS = 300
CRASHES = 4  # How often a worker may die while on one page or search before that is given up.
