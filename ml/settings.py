"""Everything that shapes a run. A run folder keeps its own copy."""

from typing import Literal, Self

from pydantic import (
    BaseModel,
    ConfigDict,
    Field,
    NonNegativeFloat,
    NonNegativeInt,
    PositiveFloat,
    PositiveInt,
    model_validator,
)

from cypher.schema import CONTEXT_EDGES

# GraphPhos's 57 features of a residue, and four of ours.
FEATURE_WIDTHS = {"letter": 21, "physicochemical": 5, "pssm": 20, "secondary": 8, "exposure": 3, "contacts": 4}


class _Strict(BaseModel):
    model_config = ConfigDict(extra="forbid")


class RankerSettings(_Strict):
    hidden: PositiveInt = Field(32, description="width of its one hidden layer")
    dropout: float = Field(0.5, ge=0, lt=1, description="on its path counts")
    learning_rate: PositiveFloat = Field(0.01, description="AdamW's peak")
    epochs: PositiveInt = Field(20, description="passes over the pairs")


class DualViewSettings(_Strict):
    inputs: PositiveInt = Field(128, multiple_of=2, description="width of the node inputs")
    hidden: PositiveInt = Field(128, multiple_of=2, description="width of both views; the paper's is 512")
    views: Literal["both", "rgat", "hgt", "rgcn"] = Field(
        "both", description="`both`, or `rgat`, `hgt` or `rgcn` alone"
    )
    gru: bool = Field(True, description="false reads a site's BLOSUM62 rows directly")
    masked_edges: str = Field("", description="context edge types to leave out, separated by commas")
    heads: PositiveInt = Field(8, description="attention heads")
    layers: PositiveInt = Field(2, description="layers in each view")
    rgat_dropout: float = Field(0.2, ge=0, lt=1, description="between RGAT layers")
    hgt_dropout: float = Field(0.5, ge=0, lt=1, description="between HGT layers")
    fusion_dropout: float = Field(0.2, ge=0, lt=1, description="in the attention over the views")
    temperature: PositiveFloat = Field(0.5, description="of InfoNCE")
    contrast_weight: NonNegativeFloat = Field(1, description="of the sites' and the diseases' InfoNCE")
    bce_weight: PositiveFloat = Field(10, description="of the association loss")
    learning_rate: PositiveFloat = Field(4e-3, description="Adam's; the paper's is 0.001")
    weight_decay: NonNegativeFloat = Field(1e-4, description="Adam's")
    epochs: PositiveInt = Field(60, description="full-batch epochs at most; the paper's limit is 500")
    patience: PositiveInt = Field(35, description="epochs without a better validation AUPR")
    background_sites: NonNegativeInt = Field(1000, description="sites without a disease that train as negatives")

    @property
    def masked(self) -> set[str]:
        return set(self.masked_edges.upper().replace(",", " ").split())

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if self.hidden % self.heads:
            raise ValueError("hidden must be a multiple of heads")
        if unknown := self.masked - {edge.type for edge in CONTEXT_EDGES}:
            raise ValueError(f"{min(unknown)} is no context edge type")
        return self


class GraphPhosSettings(_Strict):
    encoder: str = Field("facebook/esm2_t6_8M_UR50D", description="protein language model: hub name or folder")
    encoder_layers: PositiveInt = Field(2, description="how many of its layers to run")
    window: int = Field(1022, ge=16, description="residues that it reads at once")
    proteins: PositiveInt | None = Field(
        None, description="size of the sample that is split for training and testing; 2,500 on a CPU, all on a GPU"
    )
    features: str = Field(
        "letter,physicochemical,contacts,secondary,exposure", description=f"any of {', '.join(FEATURE_WIDTHS)}"
    )
    modules: Literal["both", "sage", "language"] = Field("both", description="`both`, or `sage` or `language` alone")
    residues: str = Field("STY", pattern="^[STY]{1,3}$", description="the residues whose labels it learns from")
    split: Literal["gene", "family"] = Field("gene", description="`family` trains on no relative of a held-out protein")
    plddt: Literal["all", "high", "low"] = Field(
        "all", description="or `high`, `low`: the half of the structures to train on"
    )
    projection: NonNegativeInt = Field(96, description="width to which embeddings are reduced first; 0 for none")
    regions: bool = Field(True, description="also read the means around a residue and over its protein")
    hidden: PositiveInt = Field(64, description="width of both branches")
    dropout: float = Field(0.3, ge=0, lt=1, description="in the dense layers, and half of it on the embeddings")
    structure_dropout: float = Field(0.3, ge=0, le=1, description="how often a protein trains without its structure")
    learning_rate: PositiveFloat = Field(3e-3, description="AdamW's peak")
    weight_decay: NonNegativeFloat = Field(0.3, description="AdamW's")
    epochs: PositiveInt = Field(6, description="at most")
    patience: PositiveInt = Field(3, description="epochs without a better validation AP")

    @property
    def groups(self) -> tuple[str, ...]:
        return tuple(self.features.lower().replace(",", " ").split())

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if not self.groups or set(self.groups) - set(FEATURE_WIDTHS):
            raise ValueError(f"features must be some of {', '.join(FEATURE_WIDTHS)}")
        return self


class TrainingSettings(_Strict):
    model: Literal["ranker", "dual-view"] = Field("ranker", description="`ranker` or `dual-view`")
    seed: int = Field(0, ge=0, lt=2**32, description="repeats a run")
    device: str = Field("auto", description="`auto` (CUDA, else CPU), `cpu`, `cuda` or `cuda:N`")
    text_encoder: str = Field("sentence-transformers/all-MiniLM-L6-v2", description="for names: hub name or folder")
    top_per_site: PositiveInt = Field(10, description="predicted diseases kept for each site")
    top_per_disease: PositiveInt = Field(50, description="predicted sites kept for each disease")
    top_per_protein: NonNegativeInt = Field(5, description="candidate sites kept for each scored protein")
    all_proteins: bool | None = Field(None, description="score all human proteins; by default on a GPU alone")
    ranker: RankerSettings = RankerSettings()
    dual_view: DualViewSettings = DualViewSettings()
    graphphos: GraphPhosSettings = GraphPhosSettings()
