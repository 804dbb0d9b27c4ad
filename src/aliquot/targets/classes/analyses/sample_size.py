"""The cohort's size against Riley's criteria."""

from aliquot.report.blocks import Paragraph, Section, TableBlock
from aliquot.report.facts import Facts
from aliquot.report.sharing import all_aggregate
from aliquot.report.wording import counted, percent
from aliquot.targets.classes.analyses.account import too_few_patients
from aliquot.targets.classes.assessment import Assessment

_AIMS = (
    "Little overfitting (shrinkage of 0.9 or more)",
    "Little optimism (0.05 or less in Nagelkerke's R²)",
    "The overall risk to within 0.05",
)


def render(facts: Facts) -> Section:
    size, patients = (
        facts.assessed(Assessment).sample_size,
        facts.assessed(Assessment).evidence.overall.patients,
    )
    outcome = "the positive class" if len(facts.class_names) == 2 else "the rarest class"
    text = (
        f"Riley's criteria ask for {counted(size.needed, 'patient')}, and this cohort has {patients:,}. "
        f"They assume a regression on {counted(size.parameters, 'candidate parameter')}, an AUC of "
        f"{size.auc:.2f} (Cox-Snell R² {size.r_squared:.2f}) and a share of "
        f"{percent(size.prevalence)} for {outcome}. That AUC is this study's, held between 0.6 and 0.99, "
        "so this is a check made afterwards. For penalised models, spectra and omics it is only a "
        "guide."
    )
    rows = [
        [aim, f"{needed:,}", "met" if patients >= needed else "not met"]
        for aim, needed in zip(_AIMS, size.criteria, strict=True)
    ]
    section = Section(
        "Sample size",
        [
            Paragraph(text),
            TableBlock(["Aim", "Patients needed", "Verdict"], rows, "Riley's criteria.", "sample-size"),
        ],
        too_few_patients(facts.assessed(Assessment)),
        methods=f"Riley's criteria, applied afterwards, asked for {counted(size.needed, 'patient')}.",
    )
    return all_aggregate(section)
