"""The log parser Drain (He, Zhu, Zheng and Lyu, 2017), from the package drain3, as a rival in grouping lines."""

from __future__ import annotations

from drain3 import TemplateMiner
from drain3.masking import MaskingInstruction
from drain3.template_miner_config import TemplateMinerConfig

from upsynth_baselines.tasks import Log

NUMBER = r"(?<![A-Za-z0-9])(?:0x[0-9a-fA-F]+|\d+)(?![A-Za-z0-9])"
"""Drain expects its user to mask obvious values first."""


def groups(task: Log) -> list[int]:
    config = TemplateMinerConfig()
    config.masking_instructions = [MaskingInstruction(NUMBER, "NUM")]
    miner = TemplateMiner(config=config)
    return [miner.add_log_message(line)["cluster_id"] for line in task.lines]
