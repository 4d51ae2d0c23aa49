"""Tokens that say by their own form who issued them."""

import base64
import functools
import re
import string
import zlib
from collections.abc import Callable, Iterator

from draftgate.scan.rules.plausibility import is_placeholder, is_varied, starts_a_word
from draftgate.scan.rules.rule import Match, Rule

ALNUM, WORD, HEX = "[A-Za-z0-9]", "[A-Za-z0-9_-]", "[0-9a-f]"
BASE64, UUID = "[A-Za-z0-9+/=]", f"{HEX}{{8}}(?:-{HEX}{{4}}){{3}}-{HEX}{{12}}"
_BASE62 = (
    string.digits + string.ascii_uppercase + string.ascii_lowercase,
    string.digits + string.ascii_letters,
)

Verify = Callable[[str], bool | None]
"""True for a token, False for what only looks like one, and None for what is nothing."""


def _token(
    kind: str, prefix: str, body: str, revoke: str, verify: Verify | None = None, reach: int = 400
) -> Rule:
    """A token starts a word and ends one, unless its prefix or its checksum leaves no doubt."""
    compiled = functools.cache(lambda: re.compile(f"({prefix})(?:{body})", re.ASCII))

    def find(text: str) -> Iterator[Match]:
        for found in compiled().finditer(text):
            token, after = found[0], text[found.end() : found.end() + 1]
            verdict = verify(token) if verify else is_varied(token[len(found[1]) :]) or None
            is_proven = verify is _has_checksum and verdict
            starts = len(found[1]) >= 7 or starts_a_word(text, found.start())
            ends = not (after.isascii() and after.isalnum())
            if is_proven or (verdict is not None and starts and ends and not is_placeholder(token)):
                yield Match(
                    found.start(), found.end(), bool(verdict), kind="" if verdict else f"possible {kind}"
                )

    # A few characters of the body keep the prefilter quiet, and the whole of it would be slow to compile.
    opening = re.match(r"(\[[^\]]+\])\{(\d+)", body)
    trigger = f"(?:{prefix}){opening[1]}{{{min(int(opening[2]), 12)}}}" if opening else prefix
    return Rule(kind, trigger, find, reach, revoke=f"Revoke it {revoke}")


def _has_checksum(token: str) -> bool:
    """The last six characters are the CRC-32 of the thirty before them, in base 62."""
    checksum = zlib.crc32(token[-36:-6].encode())
    digits = [checksum // 62**place % 62 for place in range(5, -1, -1)]
    return any(token[-6:] == "".join(alphabet[digit] for digit in digits) for alphabet in _BASE62)


def _only_a_guess(token: str) -> bool | None:
    return False if is_varied(token) else None


def _decodes(token: str) -> bool | None:
    """A Mapbox secret token's middle part names its user."""
    middle = token.split(".")[1]
    return b'"u"' in base64.urlsafe_b64decode(middle[: len(middle) // 4 * 4]) or None


def _settings(provider: str) -> str:
    return f"in your {provider} account's settings"


def _plain(provider: str, noun: str, prefix: str, body: str, reach: int = 400) -> Rule:
    return _token(f"{provider} {noun}", prefix, body, _settings(provider), reach=reach)


_GITHUB = "under Settings > Developer settings on GitHub"
_GOOGLE = "under APIs & Services > Credentials in the Google Cloud console"

RULES = [
    _token("GitHub token", "gh[pousr]_", f"{ALNUM}{{36}}", _GITHUB, _has_checksum),
    _token("GitHub refresh token", "ghr_", f"{ALNUM}{{76}}", _GITHUB),
    _token(
        "GitHub app token",
        "ghs_",
        rf"[0-9]{{1,12}}_eyJ{WORD}{{8,300}}\.{WORD}{{8,900}}\.{WORD}{{20,700}}",
        _GITHUB,
        reach=2000,
    ),
    _token("GitHub fine-grained token", "github_pat_", "[A-Za-z0-9_]{82}", _GITHUB),
    _token(
        "GitLab routable token",
        "gl(?:pat|rt|dt|cbt|ptt|agent)-",
        rf"{WORD}{{27,300}}(?:\.[0-9a-z]{{2}})?\.[0-9a-z]{{9}}",
        "under Access tokens on GitLab",
    ),
    _token("npm token", "npm_", f"{ALNUM}{{36}}", "with `npm token revoke`", _has_checksum),
    _token("AWS Bedrock key", "ABSK", f"{BASE64}{{100,280}}", "in the AWS IAM console"),
    _token("Google API key", "AIza", f"{WORD}{{35}}", _GOOGLE),
    _token("Google OAuth client secret", "GOCSPX-", f"{WORD}{{28}}", _GOOGLE),
    _token("Google OAuth access token", r"ya29\.", r"[A-Za-z0-9_.-]{60,1100}", _GOOGLE, reach=1200),
    _token("Google OAuth refresh token", "1//0", f"{WORD}{{60,200}}", _GOOGLE),
    _token("OpenAI key", "sk-(?:proj|svcacct|admin|None)-", f"{WORD}{{40,250}}", _settings("OpenAI")),
    _token("Stripe test key", "[rs]k_test_", f"{ALNUM}{{24,200}}", _settings("Stripe"), _only_a_guess),
    _token(
        "Mapbox secret token",
        r"sk\.eyJ",
        rf"{WORD}{{20,300}}\.{WORD}{{20,60}}",
        _settings("Mapbox"),
        _decodes,
    ),
    _token(
        "age secret key",
        "AGE-SECRET-KEY-1",
        "[02-9AC-HJ-NP-Z]{58}",
        "by encrypting its data again to a new key",
    ),
    _plain("1Password", "service account token", "ops_eyJ", "[A-Za-z0-9+/=_-]{200,1500}", 1600),
    _plain("Adobe", "client secret", "p8e-", f"{WORD}{{32}}"),
    _plain("Airtable", "token", rf"pat{ALNUM}{{14}}\.", f"{HEX}{{64}}"),
    _plain("Alibaba Cloud", "access key", "LTAI", f"{ALNUM}{{20}}"),
    _plain("Anthropic", "key", "sk-ant-[a-z]{3,6}[0-9]{2}-", f"{WORD}{{80,200}}"),
    _plain("Artifactory", "token", "AKCp|cmVmdGtu", f"{ALNUM}{{56,70}}"),
    _plain("Atlassian", "token", "AT[AC]TT3", "[A-Za-z0-9_=-]{150,250}"),
    _plain("Bitbucket", "app password", "ATBB", f"{ALNUM}{{32}}"),
    _plain("Braintree", "token", r"access_token\$production\$", rf"[0-9a-z]{{16}}\${HEX}{{32}}"),
    _plain("Brevo", "key", "x(?:key|smtp)sib-", f"{HEX}{{64}}-{ALNUM}{{16}}"),
    _plain("Buildkite", "token", "bkua_", f"{HEX}{{40}}"),
    _plain("CircleCI", "token", "CCIP(?:AT|RJ)_", f"{ALNUM}{{20,24}}_{HEX}{{40}}"),
    _plain("Clojars", "token", "CLOJARS_", f"{HEX}{{60}}"),
    _plain("Contentful", "token", "CFPAT-", f"{WORD}{{43,64}}"),
    _plain("crates.io", "token", "cio", f"{ALNUM}{{32}}"),
    _plain("Databricks", "token", "dapi", f"{HEX}{{32}}(?:-[0-9])?"),
    _plain("DigitalOcean", "token", "do[opr]_v1_", f"{HEX}{{64}}"),
    _plain(
        "Discord", "webhook", r"https://discord(?:app)?\.com/api/webhooks/", f"[0-9]{{17,20}}/{WORD}{{60,80}}"
    ),
    _plain("Docker", "token", "dckr_[op]at_", f"{WORD}{{27,40}}"),
    _plain(
        "Doppler", "token", r"dp\.(?:pt|st|ct|sa|scim|audit)\.", rf"(?:[a-z0-9_-]{{2,35}}\.)?{ALNUM}{{40,44}}"
    ),
    _plain("Dropbox", "token", r"sl\.(?:u\.)?[AB]", f"{WORD}{{130,1500}}", 1600),
    _plain("Duffel", "token", "duffel_live_", f"{WORD}{{43}}"),
    _plain("Dynatrace", "token", r"dt0[cs]0[0-9]\.", r"[A-Z0-9]{24}\.[A-Z0-9]{64}"),
    _plain("EasyPost", "key", "EZAK", f"{ALNUM}{{54}}"),
    _plain("Figma", "token", "figd_", f"{WORD}{{40}}"),
    _plain("Fly.io", "token", "fo1_", f"{WORD}{{43}}"),
    _plain("Grafana", "service account token", "glsa_", f"{ALNUM}{{32}}_{HEX}{{8}}"),
    _plain("Grafana", "cloud token", "glc_eyJ", f"{BASE64}{{60,350}}"),
    _plain("Groq", "key", "gsk_", f"{ALNUM}{{52}}"),
    _plain("Heroku", "token", "HRKU-", f"{WORD}{{36,80}}"),
    _plain("HubSpot", "token", "pat-(?:na|eu)[0-9]-", UUID),
    _plain("Hugging Face", "token", "hf_|api_org_", f"{ALNUM}{{34,40}}"),
    _plain("LangSmith", "key", "lsv2_(?:pt|sk)_", f"{HEX}{{32}}_{HEX}{{10}}"),
    _plain("Linear", "key", "lin_api_", f"{ALNUM}{{40}}"),
    _plain("Netlify", "token", "nfp_", f"{ALNUM}{{36}}"),
    _plain("New Relic", "key", "NRAK-", "[A-Z0-9]{27}"),
    _plain("Notion", "token", "ntn_", f"{ALNUM}{{46}}"),
    _plain("NuGet", "key", "oy2[a-p]", "[a-z2-7]{42}"),
    _plain("NVIDIA", "key", "nvapi-", f"{WORD}{{64}}"),
    _plain("OpenRouter", "key", "sk-or-v1-", f"{HEX}{{64}}"),
    _plain("Perplexity", "key", "pplx-", f"{ALNUM}{{48}}"),
    _plain("Pinecone", "key", "pcsk_", f"{ALNUM}{{5,7}}_{ALNUM}{{60,66}}"),
    _plain("PlanetScale", "token", "pscale_(?:tkn|pw|oauth)_", f"{WORD}{{32,64}}"),
    _plain("PostHog", "personal key", "phx_", f"{ALNUM}{{43,48}}"),
    _plain("Postman", "key", "PMAK-", f"{HEX}{{24}}-{HEX}{{34}}"),
    _plain("Prefect", "key", "pn[ub]_", f"{ALNUM}{{36}}"),
    _plain("Pulumi", "token", "pul-", f"{HEX}{{40}}"),
    _plain("ReadMe", "key", "rdme_", "[a-z0-9]{70}"),
    _plain("Render", "key", "rnd_", f"{ALNUM}{{28}}"),
    _plain("Replicate", "token", "r8_", f"{ALNUM}{{37}}"),
    _plain("RubyGems", "key", "rubygems_", f"{HEX}{{48}}"),
    _plain("Sentry", "user token", "sntryu_", f"{HEX}{{64}}"),
    _plain("Sentry", "organization token", "sntrys_eyJ", f"{BASE64}{{40,300}}_[A-Za-z0-9+/]{{43}}"),
    _plain("Shippo", "token", "shippo_live_", f"{HEX}{{40}}"),
    _plain("Shopify", "token", "shp(?:at|ca|pa|ss)_", "[0-9a-fA-F]{32}"),
    _plain("Slack", "app token", r"xapp-[0-9]-|xoxe(?:\.xox[bp])?-[0-9]-", "[A-Za-z0-9-]{40,250}"),
    _plain("SonarQube", "token", "sq[uap]_", f"{HEX}{{40}}"),
    _plain("Sourcegraph", "token", "sgp_", f"(?:{HEX}{{16}}_|local_)?{HEX}{{40}}"),
    _plain("Square", "access token", "sq0atp-", f"{WORD}{{22}}"),
    _plain("Stripe", "webhook secret", "whsec_", f"{ALNUM}{{32,64}}"),
    _plain("Supabase", "token", "sbp_", f"{HEX}{{40}}"),
    _plain("Supabase", "secret key", "sb_secret_", f"{WORD}{{31}}"),
    _plain("Tailscale", "key", "tskey-(?:api|auth|client)-", f"{ALNUM}{{10,20}}-{ALNUM}{{30,40}}"),
    _plain("Tencent Cloud", "key", "AKID", f"{ALNUM}{{32}}"),
    _plain("Typeform", "token", "tfp_", "[A-Za-z0-9_]{55,60}"),
    _plain("Vault", "token", r"hv[sb]\.", f"{WORD}{{24,300}}"),
    _plain("Weights & Biases", "key", "wandb_v1_", "[A-Za-z0-9_]{77}"),
    _plain("xAI", "key", "xai-", f"{ALNUM}{{80}}"),
    _plain("Yandex Cloud", "key", "AQVN", f"{WORD}{{35,38}}"),
]
