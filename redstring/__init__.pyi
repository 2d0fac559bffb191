# The public names. `__init__.py` reads this file, and imports each on first use.
from . import sample as sample, theory as theory, tools as tools
from .answers.answer import Answer as Answer
from .answers.ask import ask as ask
from .build import build_graph as build_graph
from .calls import Call as Call
from .consolidation import doubtful_pairs as doubtful_pairs, group_names as group_names
from .corpus import build_corpus as build_corpus
from .corrections.decisions import read_review as read_review
from .corrections.review import write_review as write_review
from .errors import (
    BuildError as BuildError,
    InputError as InputError,
    ModelError as ModelError,
    RedstringError as RedstringError,
    StoreError as StoreError,
)
from .extraction.function_model import FunctionModel as FunctionModel
from .extraction.pipeline import ExtractionPipeline as ExtractionPipeline
from .extraction.rule_model import RuleModel as RuleModel
from .graph import DocumentGraph as DocumentGraph, Graph as Graph
from .lab import plot as plot
from .lab.drift import list_variant_pairs as list_variant_pairs, variant_pairs as variant_pairs
from .lab.grading import grade as grade, grade_grouping as grade_grouping
from .lab.simulator import Simulator as Simulator
from .lab.study import Study as Study
from .lab.sweep import sweep as sweep
from .lab.tune import tune as tune
from .lab.tuner import Tuner as Tuner
from .labels import Gold as Gold, read_gold as read_gold
from .limiter import CallLimiter as CallLimiter
from .models.chat import ChatModel as ChatModel
from .models.embedding import EmbeddingModel as EmbeddingModel
from .models.endpoint import Endpoint as Endpoint
from .models.local import LocalModel as LocalModel
from .overrides import Overrides as Overrides
from .planning import Plan as Plan, PlannedChunk as PlannedChunk, plan as plan, plan_chunks as plan_chunks
from .records import Document as Document, Section as Section, Triple as Triple
from .settings import Settings as Settings
from .store import GraphWriter as GraphWriter, open_store as open_store
from .theory.strengths import argument_strengths as argument_strengths
from .tools import read_documents as read_documents
