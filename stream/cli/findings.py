"""Says what learning found."""

from onefold.clustering.config.model import Role
from onefold.clustering.learning.learn import Learned
from onefold.stream.cli.printing import counted

_ROLES: dict[Role | None, str] = {"individual": "tells apart", "shared": "may be shared"}
_DOUBTFUL = 0.25  # of the duplicate pairs


def summary(learned: Learned) -> str:
    found = learned.findings
    share = f"{found.duplicates:.0%}" if found.duplicates >= 0.095 else f"{found.duplicates:.1%}"
    sampled = counted(found.sampled, "record")
    text = f"Learned from {sampled}. By the model's estimate, {share} of all are duplicates."
    if found.doubtful > _DOUBTFUL and found.duplicates > 0.005:
        text += " Many of those are doubtful: judge some with `onefold review`."
    return text


def report(learned: Learned) -> str:
    config, found = learned.config, learned.findings
    width = max(map(len, ["column", *learned.columns]))
    lines = [summary(learned), "", f"{'column':{width}}  {'kind':12}  {'role':13}  equal  differ  why"]
    for name, why in sorted(learned.columns.items(), key=lambda column: column[0] not in found.worth):
        if worth := found.worth.get(name):
            field = config.fields[name]
            bits = f"{worth.agreement:+5.1f}  {worth.disagreement:+6.1f}"
            lines.append(f"{name:{width}}  {field.kind:12}  {_ROLES[field.role]:13}  {bits}  {why}")
        else:
            lines.append(f"{name:{width}}  {'':42} {why}")
    lines += [
        "",
        "Equal and differ are bits of evidence from that column alone: each doubles or halves the odds.",
    ]
    for source, settings in config.sources.items():
        lines += [f"In {source}, {' and '.join(own)} is {name}." for name, own in settings.columns.items()]
    if relatives := [f"{count:,} ({name})" for name, count in found.relatives.items() if count >= 5]:
        lines.append(f"Estimated pairs that are related, and not the same: {', '.join(relatives)}.")
    lines += ["", "Records are compared when they agree on one of these:"]
    return "\n".join(lines + [f"  {' & '.join(rule)}" for rule in config.blocking.keys or ()])
