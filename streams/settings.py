"""Every setting, with its type and default, and the places that settings come from."""

import os
import tomllib
from collections.abc import Iterable, Iterator, Mapping
from difflib import get_close_matches
from pathlib import Path
from typing import Annotated, Any, Literal
from zoneinfo import ZoneInfo, available_timezones

from loky import cpu_count
from platformdirs import user_data_path
from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    SecretStr,
    ValidationError,
)

from streams.errors import AshiatoError

# The longest retention that may be set is ten years.
MAX_DAYS = 3650
_ENV_PREFIX = "ASHIATO_"
# This pattern matches HOST:PORT, where the host may be an IPv6 address in brackets.
_SERVER = r"(\[[0-9a-fA-F:]+\]|[\w.-]+):\d{1,5}"

Linkage = Literal["single", "complete", "average"]
Similarity = Annotated[float, Field(ge=0, le=1)]
Days = Annotated[float, Field(gt=0, le=MAX_DAYS)]
Seconds = Annotated[float, Field(ge=0, le=30 * 86400)]
UserPath = Annotated[Path, AfterValidator(Path.expanduser)]


def _zone_name(given: object) -> object:
    """Return the proper name of a time zone given in any letter case, or None if it is unknown.

    `localtime` is not taken, since it means something else on each machine.
    """
    names = {name.lower(): name for name in available_timezones() - {"localtime"}}
    return names.get(str(given).lower())


def _host_names(given: object) -> object:
    """Return the sorted host names of a list, or of text with commas.

    `*.example.org` and `.example.org` both mean `example.org`.
    """
    names = given.replace(",", " ").split() if isinstance(given, str) else given
    if not isinstance(names, list | tuple):
        return given
    return sorted({str(name).strip().lower().lstrip("*.") for name in names})


def _pairs(given: object) -> object:
    """Return the pairs of key and value in a TOML table, or in text like `a=b, c=d`."""
    if isinstance(given, str):
        parts = [part.partition("=") for part in given.split(",") if part.strip()]
        return [(key.strip(), value.strip() or None) for key, _, value in parts]
    return list(given.items()) if isinstance(given, dict) else given


ItemField = Literal[
    "id", "title", "description", "url", "keywords", "negative_keywords", "categories",
    "negative_categories", "group", "match", "min_strength", "start", "end", "bid", "active",
    "unused",
]  # fmt: skip
_HOSTS = "host names without scheme, port or path, like bank.example,wiki.example"
Host = Annotated[str, Field(pattern=r"^([\w.-]+|\[[0-9a-f:]+\])$")]
Hosts = Annotated[tuple[Host, ...], BeforeValidator(_host_names)]
Port = Annotated[int, Field(ge=0, le=65535)]
Token = Annotated[SecretStr, Field(min_length=1)]


class _Section(BaseModel):
    """A group of settings that cannot be changed, and refuses unknown keys."""

    model_config = ConfigDict(frozen=True, extra="forbid")


class KafkaSettings(_Section):
    """How to reach the broker, and how to name and create the topics."""

    bootstrap: str | None = Field(
        default=None,
        pattern=f"^{_SERVER}(,{_SERVER})*$",
        description="HOST:PORT, or several with commas",
    )
    prefix: str = Field(
        default="ashiato.",
        pattern=r"^[A-Za-z0-9._-]{0,200}$",
        description="letters, digits and . _ -",
    )
    partitions: int = Field(default=12, ge=1)
    replicas: int | None = Field(default=None, ge=1)
    tls: bool = False
    tls_ca: UserPath | None = None
    tls_cert: UserPath | None = None
    tls_key: UserPath | None = None
    sasl_mechanism: Literal["PLAIN", "SCRAM-SHA-256", "SCRAM-SHA-512", "OAUTHBEARER"] = "PLAIN"
    sasl_username: str | None = None
    sasl_password: SecretStr | None = None
    oauth_url: str | None = Field(
        default=None,
        pattern=r"^(https://|http://(127\.0\.0\.1|localhost)[:/])",
        description="an address that starts with https://",
    )
    oauth_scope: str | None = None
    oauth_token_file: UserPath | None = None
    oauth_extensions: Annotated[tuple[tuple[str, str], ...], BeforeValidator(_pairs)] = Field(
        default=(), description="NAME=VALUE with commas"
    )


class DaySettings(_Section):
    """Where a day begins, and when it closes."""

    timezone: Annotated[ZoneInfo, BeforeValidator(_zone_name)] = Field(
        default=ZoneInfo("Asia/Tokyo"), description="a name like Europe/Paris"
    )
    grace_seconds: Seconds = 1800
    settle_seconds: Seconds = 60


class TextSettings(_Section):
    """How a page's text is turned into terms."""

    japanese: Literal["janome", "mecab"] = "mecab"
    ng_words: UserPath | None = None
    own_words: UserPath | None = None
    main_text: bool = True
    drop_ng_words: bool = True
    compounds: bool = True
    compound_parts: bool = True


class ClusteringSettings(_Section):
    """How a day's pages are compared and merged into clusters."""

    weighting: Literal["rarity", "tfidf"] = "rarity"
    threshold: Similarity = 0.08
    linkage: Linkage = "average"
    attach_linkage: Linkage = "average"
    attach_floor: Similarity = 0.06
    order_weight: Similarity = 0.0


class PrivacySettings(_Section):
    """Which pages are skipped as private, and which are hidden as sensitive."""

    private_hosts: Hosts = Field(default=(), description=_HOSTS)
    exempt_hosts: Hosts = Field(default=(), description=_HOSTS)
    sensitive_words: UserPath | None = None
    show_sensitive: bool = False
    require_consent: bool = False


class MeaningSettings(_Section):
    """Which model is used: the built-in one by default, one in a folder, or `none`."""

    model: UserPath | None = None

    @property
    def is_used(self) -> bool:
        return self.model is None or str(self.model).lower() != "none"


class FeedSettings(_Section):
    """How the columns of a shop's feed are read as a catalog."""

    columns: Annotated[tuple[tuple[ItemField, str], ...], BeforeValidator(_pairs)] = Field(
        default=(), description="FIELD=COLUMN with commas, like id=Article no,title=Label"
    )
    url: str | None = Field(
        default=None,
        pattern=r"^https?://.*\{(id|group)\}",
        description="an address with {id} or {group}, like https://shop.example/products/{group}",
    )


class MatchingSettings(_Section):
    """How strong a match must be."""

    min_strength: float = Field(default=0.45, ge=0, le=1)


class ExperimentSettings(_Section):
    """Which share of the users is held out of ad delivery, so that its lift can be measured."""

    holdout: float = Field(default=0, ge=0, le=1, description="a share from 0 to 1, like 0.1")


class RecommendationSettings(_Section):
    """How long a recommendation lasts."""

    ttl_days: int = Field(default=7, ge=1, le=3650)


class LiveSettings(_Section):
    """Whether open days count in current records, and how often those are published."""

    enabled: bool = True
    delay_seconds: Seconds = 5


class MetricsSettings(_Section):
    """Where a worker serves `/metrics` and `/healthz`."""

    host: str = "127.0.0.1"
    port: Port = 9464


class WebSettings(_Section):
    """Where the web service listens, whom it lets in, and what it shows."""

    host: str = "127.0.0.1"
    port: Port = 8000
    secret: Annotated[SecretStr, Field(min_length=32)] | None = Field(
        default=None, description="32 characters or more, as from `openssl rand -hex 32`"
    )
    only_current: bool = False
    ranking: Literal["on_demand", "always", "never"] = "on_demand"
    max_stale_seconds: Annotated[Seconds, Field(ge=1)] = 60
    token: Token | None = None
    ingest_token: Token | None = None
    ads_token: Token | None = None
    catalog_token: Token | None = None
    analyst_token: Token | None = None
    metrics_token: Token | None = None
    portal_token: Token | None = None
    public_url: str | None = Field(
        default=None,
        pattern=r"^https?://(\[[0-9a-fA-F:]+\]|[A-Za-z0-9.-]+)(:\d{1,5})?/?$",
        description="an address without a path, like https://members.example",
    )
    tls_cert: UserPath | None = None
    tls_key: UserPath | None = None
    min_users: int = Field(default=3, ge=1)


class IcapSettings(_Section):
    """Where the ICAP service listens for Squid."""

    host: str = "127.0.0.1"
    port: Port = 1344


class Settings(_Section):
    """All settings of one process. docs/settings.md explains each of them."""

    data_dir: UserPath = Field(default_factory=lambda: user_data_path("ashiato"))
    catalog: UserPath | None = None
    segments: UserPath | None = None
    members: UserPath | None = None
    retention_days: Days = 28
    raw_retention_days: Days = 7
    processes: int = Field(default_factory=cpu_count, ge=1)
    kafka: KafkaSettings = KafkaSettings()
    day: DaySettings = DaySettings()
    text: TextSettings = TextSettings()
    clustering: ClusteringSettings = ClusteringSettings()
    meaning: MeaningSettings = MeaningSettings()
    feed: FeedSettings = FeedSettings()
    matching: MatchingSettings = MatchingSettings()
    experiment: ExperimentSettings = ExperimentSettings()
    recommendations: RecommendationSettings = RecommendationSettings()
    live: LiveSettings = LiveSettings()
    privacy: PrivacySettings = PrivacySettings()
    metrics: MetricsSettings = MetricsSettings()
    web: WebSettings = WebSettings()
    icap: IcapSettings = IcapSettings()
    _emptied: frozenset[str] = frozenset()

    @property
    def emptied(self) -> frozenset[str]:
        """Return the keys that were given an empty value, other than by the environment."""
        return self._emptied

    def was_given(self, key: str) -> bool:
        """Say whether the setting with this dotted key was given, and not left to its default."""
        section, _, name = key.rpartition(".")
        return name in (getattr(self, section) if section else self).model_fields_set

    @property
    def retention_seconds(self) -> float:
        return self.retention_days * 86400


def setting_fields() -> dict[str, Any]:
    """Return each setting's pydantic field, by its dotted key."""
    fields = {}
    for name, field in Settings.model_fields.items():
        if isinstance(field.default, _Section):
            inner = type(field.default).model_fields
            fields.update({f"{name}.{key}": inner[key] for key in inner})
        else:
            fields[name] = field
    return fields


def load_settings(config: Path | None = None, assignments: Iterable[str] = ()) -> Settings:
    """Return the checked settings from a TOML file, the environment and `KEY=VALUE` assignments.

    Each of these sources wins over the one before it. An empty value gives the default back.
    """
    in_file, assigned = _from_file(config), _from_assignments(assignments)
    given = {**in_file, **_from_environment(), **assigned}
    fields = setting_fields()
    nested: dict[str, Any] = {}
    for key, value in given.items():
        if key not in fields:
            similar = get_close_matches(key, fields, n=1, cutoff=0.5)
            advice = f"did you mean {similar[0]}?" if similar else "see docs/settings.md"
            raise AshiatoError(f"there is no setting {key}: {advice}")
        if value != "" or key == "kafka.prefix":
            section, _, name = key.rpartition(".")
            (nested.setdefault(section, {}) if section else nested)[name] = value
    try:
        settings = Settings.model_validate(nested)
    except ValidationError as errors:
        error = errors.errors()[0]
        key = ".".join(name for name in error["loc"] if isinstance(name, str))
        expected = fields[key].description
        problem = f"it should be {expected}" if expected else error["msg"].replace("Input", "it")
        shown = "that" if key.endswith(("password", "token", "secret")) else repr(given[key])
        raise AshiatoError(f"{key} cannot be {shown}: {problem}") from None
    settings._emptied = frozenset(k for k, v in (in_file | assigned).items() if v == given[k] == "")
    return settings


def _from_file(path: Path | None) -> dict[str, Any]:
    """Return a TOML file's values by dotted key. Paths in it are relative to the file."""
    if path is None:
        return {}
    try:
        values = dict(_flatten(tomllib.loads(path.read_text(encoding="utf-8-sig"))))
    except OSError as error:
        raise AshiatoError(f"cannot read {path}: {error.strerror}") from None
    except ValueError as error:
        raise AshiatoError(f"{path} is not TOML in UTF-8: {error}") from None
    for key, field in setting_fields().items():
        value = values.get(key)
        if (key, str(value).lower()) == ("meaning.model", "none"):
            continue
        if "Path" in str(field.annotation) and value and isinstance(value, str):
            values[key] = path.parent / Path(value).expanduser()
    return values


def _flatten(table: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    """Yield the values of nested tables by dotted key. A setting that is a table stays whole."""
    for key, value in table.items():
        if isinstance(value, dict) and prefix + key not in setting_fields():
            yield from _flatten(value, f"{prefix}{key}.")
        else:
            yield prefix + key, value


def _from_environment() -> dict[str, str]:
    """Return the environment's values by dotted key: ASHIATO_DAY__TIMEZONE is day.timezone."""
    values = {
        name.removeprefix(_ENV_PREFIX).lower().replace("__", "."): value
        for name, value in os.environ.items()
        if name.startswith(_ENV_PREFIX)
    }
    # Others use the prefix too: Kubernetes sets ASHIATO_PORT for a service of that name.
    return {key: values[key] for key in values if "." in key or key in Settings.model_fields}


def _from_assignments(assignments: Iterable[str]) -> dict[str, str]:
    values = {}
    for assignment in assignments:
        key, equals, value = assignment.partition("=")
        if not equals:
            raise AshiatoError(f"--set takes KEY=VALUE, not {assignment!r}")
        values[key.strip()] = value.strip()
    return values
