"""OpenMarkov's potentials. A node is written `Name` or `Name@slice`."""

from dataclasses import replace
from fractions import Fraction as F
from itertools import product
from math import exp, prod

import pytest

import dbncheck


def ref(node, tag="Variable", attributes="", body=""):
    name, _, time = node.partition("@")
    when = f'timeSlice="{time}"' if time else ""
    return f'<{tag} name="{name}" {when} {attributes}>{body}</{tag}>'


def states(names):
    return "<States>" + "".join(f'<State name="{name}"/>' for name in names.split()) + "</States>"


def chance(nodes, names="n y", role="chance"):
    return "".join(ref(node, attributes=f'role="{role}"', body=states(names)) for node in nodes.split())


def numeric(nodes, role="utility"):
    return "".join(ref(node, attributes=f'type="numeric" role="{role}"') for node in nodes.split())


def potential(kind, family, body="", attributes=""):
    """A leading `$` writes the node as a `UtilityVariable`."""
    nodes = family.split()
    utility = ref(nodes.pop(0)[1:], "UtilityVariable") if family.startswith("$") else ""
    listed = f"<Variables>{''.join(map(ref, nodes))}</Variables>"
    return f'<Potential type="{kind}" {attributes}>{utility}{listed}{body}</Potential>\n'


def table(family, values):
    return potential("Table", family, f"<Values>{values}</Values>")


def tree(family, top, *branches):
    listed = "".join(f"<Branch>{branch}</Branch>" for branch in branches)
    return potential("Tree/ADD", family, f"{ref(top, 'TopVariable')}<Branches>{listed}</Branches>")


def between(low, high, sides="right right"):
    ends = zip((low, high), sides.split(), strict=True)
    return "<Thresholds>" + "".join(f'<Threshold value="{v}" belongsTo="{s}"/>' for v, s in ends) + "</Thresholds>"


def clock(start=0):
    delta = potential("Delta", "T@0", f"<NumericValue>{start}</NumericValue>")
    return delta + potential("CycleLengthShift", "T@1 T@0")


def read(variables, potentials, more="", after=""):
    net = f"<Variables>{variables}</Variables>{more}\n<Potentials>{potentials}</Potentials>"
    text = f"<ProbModelXML><ProbNet>{net}</ProbNet>{after}</ProbModelXML>"
    return replace(dbncheck.parse(text, format="pgmx"), decisions_as_drawn=True)


def problem(model, name, time=0):
    table = model.table(name, time)
    with pytest.raises(dbncheck.InputError) as caught:
        _ = table.rows
    assert caught.value.line and caught.value.hint
    return caught.value.message


CLOCK = numeric("T@0 T@1", "chance")


def pump():
    """A warranty halves the probability of failing in the first two steps, and its fee is due in slices 0 to 2."""
    variables = chance("Pump@0 Pump@1", "ok dead") + chance("Plan", "none warranty", "decision") + CLOCK
    covered = tree(
        "Pump@1 Pump@0 T@0",
        "T@0",
        between(0, 2) + table("Pump@1 Pump@0", "0.9 0.1 0 1"),
        between(2, "Infinity") + "<Reference>bare</Reference>",
    )
    bare = states("none") + "<Label>bare</Label>" + table("Pump@1 Pump@0", "0.8 0.2 0 1")
    fee = tree(
        "$Fee@0 T@0 Plan",
        "T@0",
        between(0, 2, "right left") + table("$Fee@0 Plan", "0 7"),
        between(2, "Infinity", "left right") + table("", "0"),
    )
    potentials = [
        potential("Delta", "Pump@0", "<State>ok</State>"),
        tree("Pump@1 Pump@0 T@0 Plan", "Plan", states("warranty") + covered, bare),
        clock(),
        fee,
        potential("UnivariateDistr", "Up@0 Pump@0", "<Values>1 0</Values>", 'distribution="Exact"'),
        potential("Delta", "Price", "<NumericValue>2.5</NumericValue>"),
        potential("Product", "Fuel@0 Up@0 Price"),
        potential("Sum", "$Cost@0 Fee@0 Fuel@0"),
    ]
    return read(variables + numeric("Fee@0 Up@0 Price Fuel@0 Cost@0"), "".join(potentials))


@pytest.mark.parametrize(("plan", "early", "fee"), [("none", F("0.8"), 0), ("warranty", F("0.9"), 7)])
def test_a_cost_model_agrees_with_its_closed_form(plan, early, fee):
    up = [early ** min(time, 2) * F("0.8") ** max(time - 2, 0) for time in range(7)]
    cost = sum((F("2.5") * up[time] + fee * (time <= 2)) * F(50, 53) ** time for time in range(1, 7))
    formulas = f"mean(Up[1..6]) = {sum(up[1:])}", f"mean(Cost[1..6], discount 50/53) = {cost}"
    assert dbncheck.verify(pump().do({"Plan": plan}), *formulas)


def test_a_stopped_clock_has_no_mean():
    model = pump()
    assert model.states["T"] == ("0", "1", "2", "over_2")
    with pytest.raises(dbncheck.InputError, match="number"):
        dbncheck.verify(model, "mean(T[9]) < 5")


def test_one_written_potential_is_one_table():
    model = pump()
    assert all(model.table(name, 0) is model.table(name, 5) for name in ("Fee", "Up", "Cost"))


def test_a_clock_counts_in_cycle_lengths_from_its_start():
    late = tree("U@0 T@0", "T@0", between("-Infinity", 61) + table("", "0"), between(61, "Infinity") + table("", "1"))
    model = read(CLOCK + numeric("U@0"), clock(60) + late, '<TimeUnit unit="YEAR" Value="0.4"/>')
    assert model.states["T"] == ("60", "60.4", "60.8", "over_61")
    assert dbncheck.verify(model, "mean(U[0..9]) = 7")


@pytest.mark.parametrize(
    "use",
    [
        tree("U@0 T@0", "T@0", between(0, "Infinity") + table("U@0 T@0", "1 2")),
        tree("U@0 T@0", "T@0", between(0, "1e900") + table("", "1")),
    ],
)
def test_a_clock_that_cannot_be_counted_is_unread_with_its_readers(use):
    model = read(CLOCK + numeric("U@0"), clock() + use)
    assert not model.states["T"]
    assert all("dbncheck does not read" in problem(model, name, time) for name in "TU" for time in (0, 1))


def test_a_clock_that_a_decision_sees_is_not_stopped():
    link = f'<Links><Link directed="true">{ref("T@0")}{ref("D@0")}</Link></Links>'
    assert not read(CLOCK + chance("D@0", role="decision"), clock(), link).states["T"]


def test_a_clock_may_not_run_off_a_tree():
    model = read(CLOCK + numeric("U@0"), clock() + tree("U@0 T@0", "T@0", between(0, 3) + table("", "1")))
    assert "dbncheck does not read a tree with no branch for `T [0]` = 3" in problem(model, "U")


def test_a_leaf_has_its_own_order_of_parents():
    leaves = states("n") + table("U C B", "1 2 3 4 5 6"), states("y") + table("U B", "7 8")
    model = read(chance("A B") + chance("C", "x y z") + numeric("U"), tree("U A B C", "A", *leaves))
    assert [value for (value,) in model.table("U", 0).rows] == [1, 2, 3, 4, 5, 6, 7, 7, 7, 8, 8, 8]


def test_a_total_follows_a_term_that_changes_in_a_later_slice():
    potentials = table("A@0", "0.75 0.25") + table("U@0", "1") + table("U@2 A@1", "0 8") + potential("Sum", "S@0 U@0")
    model = read(chance("A@0 A@1") + numeric("U@0 U@2 S@0"), potentials + table("A@1", "0.5 0.5"))
    assert dbncheck.verify(model, "mean(S[0..1]) = 2", "mean(S[2..4]) = 12", "G reaches(U, S)")


LEAF = table("X", "1 0")


@pytest.mark.parametrize(
    ("written", "words"),
    [
        (tree("X A", "A", states("n") + LEAF), "no branch for `A` = y"),
        (tree("X A", "A", states("n y") + LEAF, states("y") + LEAF), "in two branches"),
        (tree("X A", "A", states("n maybe") + LEAF), "no state `maybe`"),
        (tree("X", "A", states("n y") + LEAF), "`A` is not a parent"),
        (tree("X A", "A", states("n y") + table("X", "1 0 0")), "3 values, and needs 2"),
        (tree("X A", "A", states("n y")), "needs one <Potential>"),
        (tree("X A", "A", states("n y") + "<Reference>a</Reference>"), "is on 0 branches"),
        (tree("X A", "A", states("n y") + "<Label>a</Label><Reference>a</Reference>"), "leads back to itself"),
        (
            tree(
                "X A",
                "A",
                states("n y") + "<Label>a</Label>" + tree("X A", "A", states("n y") + "<Reference>a</Reference>"),
            ),
            "refers to itself",
        ),
        (potential("Delta", "X", "<StateIndex>2</StateIndex>"), "no state number `2`"),
        (tree("X A", "A", states("n y") + potential("ICIModel", "X")), "dbncheck does not read"),
        (potential("Sum", "X A"), "dbncheck does not read"),
        (potential("Table", "X A", "<Values>1 0 0 0</Values>", 'role="jointProbability"'), "dbncheck does not read"),
    ],
)
def test_a_faulty_or_unread_potential_stops_only_its_table(written, words):
    assert words in problem(read(chance("A X"), written), "X")


def test_shared_subtrees_are_not_copied():
    shared = LEAF
    for level in range(55):  # written out in full, this would have 2^55 leaves
        branches = f"{states('n')}<Label>{level}</Label>{shared}", f"{states('y')}<Reference>{level}</Reference>"
        shared = tree("X A", "A", *branches)
    assert read(chance("A X"), shared).table("X", 0).rows == [(1, 0), (1, 0)]


def test_products_of_products_cannot_grow_without_end():
    potentials = table("A0", "3") + table("B0", "7")
    for level in range(1, 40):
        potentials += "".join(potential("Product", f"{name}{level} A{level - 1} B{level - 1}") for name in "AB")
    names = " ".join(f"{name}{level}" for name in "AB" for level in range(40))
    model = read(numeric(names), potentials)
    with pytest.raises(dbncheck.InputError, match="past the limit"):
        dbncheck.verify(model, "mean(A39) > 1")


def test_a_restricted_link_is_no_fault_of_the_file():
    link = f'<Links><Link directed="true">{ref("A")}{ref("X")}{table("A X", "0 1 0 1")}</Link></Links>'
    assert "dbncheck does not read" in problem(read(chance("A X"), table("X A", "0 0 1 0"), link), "X")


def test_what_is_not_used_is_noted():
    policy = potential("Delta", "D", "<State>y</State>")
    finding = '<Evidence><EvidenceCase><Finding variable="D" state="y"/></EvidenceCase></Evidence>'
    notes = read(chance("D", role="decision"), policy, after=f"<Policies>{policy}</Policies>{finding}").notes
    assert len(notes) == 3 and all("does not use" in note for note in notes)


def test_the_public_tiger_model(corpus):
    model = dbncheck.load(corpus / "pgmx/madp_DTPGMX.pgmx", decisions_as_drawn=True)
    by_tree, by_table = model.table("O1", 1), model.table("O2", 1)  # the file gives one distribution in both forms
    assert by_tree.rows == by_table.ordered_rows(by_tree.parents)
    assert dbncheck.verify(model.do({"A1": "listen", "A2": "listen"}), "mean(U[0..4]) = -10")


@pytest.mark.parametrize("name", ["FFG343", "MAISS_Patrol_Single"])
def test_every_table_of_a_public_model_is_usable(corpus, name):
    assert all(table.rows for table in dbncheck.load(corpus / f"pgmx/madp_{name}.pgmx").tables.values())


def test_a_total_of_a_clock_is_unread():
    with pytest.raises(dbncheck.InputError, match="dbncheck does not read"):
        dbncheck.verify(read(CLOCK + numeric("U@0"), clock() + potential("Sum", "U@0 T@0")), "mean(U[0..3]) < 9")


def regression(kind, family, coefficients, covariates, more=""):
    listed = "".join(f"<Covariate>{each}</Covariate>" for each in covariates)
    return potential(
        kind, family, f"{more}<Coefficients>{coefficients}</Coefficients><Covariates>{listed}</Covariates>"
    )


def test_a_weibull_hazard_counts_slices_up_to_a_horizon_and_a_constant_can_be_set():
    covariates = ["Gamma", "Constant", "Sex", "pow(Age, 0.5) * 2"]
    potentials = (
        table("Sex", "0 1") + potential("Delta", "Age", "<NumericValue>64</NumericValue>") + table("D@0", "1 0")
    )
    potentials += regression("Hazard (Weibull)", "D@1 Sex Age", "0.4 -5 0.7 -0.1", covariates)
    model = read(chance("Sex", "f m") + numeric("Age", "chance") + chance("D@0 D@1"), potentials)
    for own, age in ((model, 64), (model.set("Age=49"), 49)):
        hazard = exp(-5 + 0.7 - 0.2 * age**0.5) * (7 ** exp(0.4) - 6 ** exp(0.4))
        assert float(dbncheck.quantity(own, "prob(D = y)", 7)) == pytest.approx(1 - exp(-hazard))
    with pytest.raises(dbncheck.InputError, match="past slice 100"):
        dbncheck.verify(model, "G prob(D = y) <= 0.5")


def test_a_clock_with_no_start_is_given_one_and_formulas_read_it():
    potentials = potential("Uniform", "T@0") + potential("CycleLengthShift", "T@1 T@0") + table("D@0", "1 0")
    potentials += regression("Hazard (Weibull)", "D@1 T@0", "0.5 -4", ["Gamma", "Constant"], ref("T@0", "TimeVariable"))
    potentials += regression("Linear combination", "$U@0 T@0", "1 2", ["Constant", "T [0] * 3"])
    net = f"<Variables>{CLOCK}{chance('D@0 D@1')}{numeric('U@0')}</Variables><Potentials>{potentials}</Potentials>"
    text = f"<ProbModelXML><ProbNet>{net}</ProbNet></ProbModelXML>"
    assert "no certain start" in problem(dbncheck.parse(text, format="pgmx"), "T", 0)
    model = dbncheck.parse(text, format="pgmx", set={"T": 10})
    assert dbncheck.curve(model, "mean(U)", 2).values == [61, 67, 73]
    hazard = exp(-4) * (12 ** exp(0.5) - 11 ** exp(0.5))
    assert float(dbncheck.quantity(model, "prob(D = y)", 2)) == pytest.approx(1 - exp(-hazard))


def test_same_as_previous_is_the_potential_of_the_slice_before():
    potentials = table("A@0", "0 1") + table("A@1 A@0", "1 0 0.5 0.5") + potential("SameAsPrevious", "A@2 A@1")
    assert dbncheck.curve(read(chance("A@0 A@1 A@2"), potentials), "prob(A = y)", 3).values == [1, 0.5, 0.25, 0.125]


@pytest.mark.parametrize(
    ("kind", "combine"),
    [("OR / MAX", max), ("AND / MIN", min), ("Tuning", lambda drawn: min(2, max(0, sum(drawn) - 2)))],
)
def test_an_ici_model_combines_what_each_cause_draws(kind, combine):
    causes = {"A": ["0.5 0.5 0", "0.1 0.2 0.7"], "B": ["0.2 0.8 0", "0 0.4 0.6"], "": ["0.1 0.6 0.3"]}
    parts = "".join(table(f"C {name}", " ".join(rows)) for name, rows in causes.items())
    ici = potential("ICIModel", "C A B", f"<Model>{kind}</Model><Subpotentials>{parts}</Subpotentials>")
    expected = []
    for setting in product(*causes.values()):
        expected.append([0, 0, 0])
        for drawn in product(range(3), repeat=3):
            expected[-1][combine(drawn)] += prod(
                F(row.split()[state]) for row, state in zip(setting, drawn, strict=True)
            )
    assert list(map(list, read(chance("A B") + chance("C", "a b c"), ici).table("C", 0).rows)) == expected


def test_a_function_of_utilities_is_taken_on_each_run():
    potentials = table("A", "0.5 0.5") + table("$U A", "-4 2") + table("$V", "3")
    potentials += potential("Function", "$W U V", "<Function>abs({U})*{V}</Function>")
    assert dbncheck.quantity(read(chance("A") + numeric("U V W"), potentials), "mean(W)").value == 9


def delta(node, value):
    return potential("Delta", node, f"<NumericValue>{value}</NumericValue>")


def copy_of(child, parent):
    return regression("Linear combination", f"{child} {parent}", "0 1", ["Constant", parent.replace("@0", " [0]")])


def test_a_formula_in_slice_0_follows_a_parent_that_changes():
    model = read(CLOCK + numeric("C@0", "chance"), clock(60) + copy_of("C@0", "T@0"))
    assert dbncheck.quantity(model, "mean(C)", 10).value == 70
    with pytest.raises(dbncheck.InputError, match="no one number"):
        model.do("T=over_160")
    model = read(numeric("K@0 K@1 R@0", "chance"), delta("K@0", 1) + delta("K@1", 5) + copy_of("R@0", "K@0"))
    assert dbncheck.curve(model, "mean(R)", 2).values == [1, 5, 5]
    assert not model.parameters


def test_a_formula_of_the_time_is_unread_in_a_terminal_node_or_with_no_slice_0():
    terminal = regression("Linear combination", "U T@1", "0 1", ["Constant", "T [1]"])
    assert "terminal" in problem(read(CLOCK + numeric("U"), clock() + terminal), "U", 1)
    late = regression("Hazard (Weibull)", "D@1", "0.5 -4", ["Gamma", "Constant"])
    assert "no slice 0" in problem(read(chance("D@1"), late), "D", 0)


@pytest.mark.parametrize(
    ("name", "own", "covariate", "value"),
    [
        ("Gamma", "0 7", "Gamma", 7),
        ("2", "0 5", "{2} * 2", 10),
        ("S", "1/4 1/2", "S", 1),
        ("S", "7d 30d", "S", None),
        ("Constant", "0 7", "2", None),
    ],
)
def test_names_and_states_count_as_in_openmarkov(name, own, covariate, value):
    formula = regression("Linear combination", f"U {name}", "0 1", ["Constant", covariate])
    model = read(chance(name, own) + numeric("U"), table(name, "0 1") + formula)
    assert dbncheck.quantity(model, "mean(U)").value == value if value else "does not read" in problem(model, "U")


def test_a_formula_must_list_its_node_and_only_a_weibull_hazard_has_a_time_variable():
    leaf = regression("Linear combination", "T@0", "0 1", ["Constant", "T [0]"])
    model = read(CLOCK + numeric("U@0"), clock() + tree("U@0 T@0", "T@0", between(-1, "Infinity") + leaf))
    assert "first" in problem(model, "U")
    timed = regression("Hazard (Exponential)", "D@0 T@0", "1", ["Constant"], ref("T@0", "TimeVariable"))
    assert "time variable" in problem(read(CLOCK + chance("D@0"), clock() + timed), "D")


def test_older_files_call_thresholds_an_interval():
    branches = (between(0, 2) + table("", "5"), between(2, "Infinity") + table("", "7"))
    model = read(CLOCK + numeric("U@0"), clock() + tree("U@0 T@0", "T@0", *branches).replace("Thresholds", "Interval"))
    assert dbncheck.curve(model, "mean(U)", 4).values == [5, 5, 7, 7, 7]


def test_a_constant_that_is_no_decimal_keeps_its_value_in_hazards_and_totals():
    potentials = delta("Y", 0.1) + potential("Function", "K Y", "<Function>{Y}/12</Function>") + table("D@0", "1 0")
    potentials += regression("Hazard (Exponential)", "D@1 K", "0 1", ["Constant", "K"], "<Log>false</Log>")
    potentials += delta("U@0", 240) + potential("Product", "P@0 K U@0")
    model = read(numeric("Y K", "chance") + chance("D@0 D@1") + numeric("U@0 P@0"), potentials)
    assert float(dbncheck.quantity(model, "prob(D = y)", 1)) == pytest.approx(1 - exp(-1 / 120))
    assert dbncheck.verify(model, "G mean(P) = 2")


def test_a_total_of_a_formula_of_the_time_is_read_up_to_the_horizon():
    model = read(CLOCK + numeric("U@0 S@0"), clock() + copy_of("U@0", "T@0") + potential("Sum", "S@0 U@0"))
    assert dbncheck.curve(model, "mean(S)", 2).values == [0, 1, 2]
    with pytest.raises(dbncheck.InputError, match="past slice 100"):
        dbncheck.verify(model, "G mean(S) <= 200")


def test_a_time_pattern_may_not_freeze_a_formula_of_the_time(tmp_path):
    net = f"<Variables>{CLOCK}{numeric('U@0')}</Variables><Potentials>{clock()}{copy_of('U@0', 'T@0')}</Potentials>"
    (path := tmp_path / "m.pgmx").write_text(f"<ProbModelXML><ProbNet>{net}</ProbNet></ProbModelXML>")
    with pytest.raises(dbncheck.InputError, match="reads the time"):
        dbncheck.load(path, time_pattern="{name} [{t}]")
