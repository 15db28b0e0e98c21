"""What formulas, parameters and loops mean, and what is refused."""

import time
from fractions import Fraction

import pytest

import dbncheck

HEAD = (
    "param n = 3, p = 0.1\nvariables X {ok, failed}, Q {0..3}, Cost {}\nfor i in 1..n { variables P_$i {ok, failed} }\n"
)


def value_of(formula):
    model = dbncheck.parse(f"param n = 3\nvariables U {{}}\nslice {{ U := {formula}\n}}")
    return model.tables["U", 0].entries[0][0]


@pytest.mark.parametrize(
    ("formula", "value"),
    [
        ("1 + 2 * 3 - 4 / 8", Fraction(13, 2)),
        ("-2^2", -4),
        ("2^3^2", 512),
        ("2^-1", Fraction(1, 2)),
        ("8 / 4 / 2 * 3", 3),
        ("-7 mod 3", 2),
        ("7 mod -3", 1),
        ("2.5 mod 1", Fraction(1, 2)),
        ("5% * 200", 10),
        ("(9/4)^0.5 + exp(0) + log(1)", Fraction(5, 2)),
        ("floor(-0.5) + abs(-n) + max(1, n, 2) + min(1, n)", 6),
        ("floor(exp(3))", 20),
        ("sum(i * j for i in 1..n for j in 1..i)", 25),
        ("count(i mod 2 = 0 for i in 1..10) + sum(i for i in 1..0)", 5),
        ("if n = 3 or 1 / 0 = 1 & !(n > 2) then 1 else 1 / 0", 1),
        ("1 +\n 2 * (3\n - 4)", -1),
        ("if n < 2\n then 1\n # why\n else if 2 <= n <= 3 then 2 else 3", 2),
        ("n // the number of parts", 3),
    ],
)
def test_arithmetic_is_exact_and_has_the_usual_precedence(formula, value):
    assert value_of(formula) == value


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("param ok = 1\nslice { X := ok }", "could be the state or a parameter"),
        ("slice { X := if Q = 4 then ok else failed }", "`Q` has no state `4`"),
        ("slice { X := if P_1 = faild then ok else failed }", "unknown name `faild`"),
        ("slice { X := if P_1 < failed then ok else failed }", "is a name, with no order"),
        ("slice { X := if P_1 = Q then ok else failed }", "share no state"),
        ("slice { X := P_1 = ok }", "this is a condition"),
        ("slice { X := ok }\ninitial { X := failed }", "two tables or formulas"),
        ("slice { X := {ok: p, ok: rest} }", "given twice"),
        ("slice { X := {ok: rest, failed: rest} }", "`rest` stands twice"),
        ("slice { Q := count(R_* = ok) }", "matches no variable"),
        ("slice { P_1 := if count(P_* = ok) > 1 then ok else failed }", "names that very node"),
        ("slice { Cost := sum(Q*2) }", "a glob or a product"),
        ("slice { X := P_* }", "cannot stand here"),
        ("param half = n // 2", "would start a comment"),
        ("slice { Cost := (n + 1) // n\n}", "would start a comment"),
        ("step { Cost' := Q' // Q'\n}", "would start a comment"),
        ("slice { Cost := n // max(n, 1)\n}", "would start a comment"),
        ("slice { X := if Q = n + 1 then ok else failed }", "this is 4, which is no state of `Q`"),
        ("variables ok {ok, no}\nslice { Q := if ok = X then 1 else 0 }", "could be the state or a variable"),
        ("for i in 1..2 { step { P_$i -> P_$i+1' } }", "expected"),
        ("for i in 1..2 { slice { Cost := count(P_$i+1 = ok) } }", "how far the `\\$`"),
        ("slice { Cost := 1 + if X = ok then 1 else 2 }", "operand in parentheses"),
        ("slice { X := P_1' }", "makes no sense"),
        ("step { X' := P_1[t-2] }", "primes or brackets"),
        ("step { Cost' := Cost + 1 }", "names the utility"),
        ("slice { X := if Cost > 1 then ok else failed }", "names the utility"),
        ("param m = [1, 2]\nfor i in 1..m { variables R_$i }", "must be a single number"),
        ("param a = b, b = 1", "declare it above"),
        ("param X = 1", "already a variable"),
        ("for i in 1..n { step { P_$i -> P_$(i + 1)' } }", r"`P_4` \(with i = 3\)"),
        ("slice { let unused = nothing + 1 }", "unknown name `nothing`"),
        ("slice { Cost := __import__(1) }", "unknown function"),
    ],
)
def test_what_could_be_misread_is_refused_with_its_line(text, cause):
    with pytest.raises(dbncheck.InputError, match=cause) as caught:
        dbncheck.parse(HEAD + text)
    assert caught.value.line >= 4 and caught.value.hint


@pytest.mark.parametrize(
    ("formula", "cause"),
    [
        ("{ok: Q / 2, failed: rest}", "for Q = 3: its probabilities sum to more than 1"),
        ("{ok: 0.5, failed: 0.4999}", "sum to 0.9999"),
        ("{ok: p - Q / 10, failed: rest}", "for Q = 2: a probability is negative"),
        ("{ok: p / Q, failed: rest}", "for Q = 0: it divides by 0"),
        ("{ok: exp(-1), failed: 1 - 1 / exp(1)}", "not seen to sum to exactly 1"),
        ("{ok: 9^9^9, failed: rest}", "past the limit"),
    ],
)
def test_a_formula_that_fails_names_the_setting_and_stops_only_numbers(formula, cause):
    model = dbncheck.parse(HEAD + f"slice {{ Q := 1; X := {formula} }}")
    assert dbncheck.verify(model, "dsep(X, P_1)")
    with pytest.raises(dbncheck.InputError, match=cause):
        dbncheck.quantity(model, "prob(X = ok)")


@pytest.mark.parametrize(
    "text",
    [
        "for i in 1..1000 { for j in 1..1000 { for k in 1..1000 { step { X -> X' } } } }",
        "for i in 1..10^30 { }",
        "for i in 1..9^9^9^9 { }",
        "variables R {0..10^12}",
        "slice { Cost := sum(1 for i in 1..2000 for j in 1..2000) }",
        "slice { let a0 = Q + Q\n" + "".join(f"let a{i + 1} = a{i} * a{i}\n" for i in range(30)) + "Cost := a30 }",
        "slice { Cost := " + "-" * 5000 + "1 }",
        "param a0 = 3\n" + "".join(f"param a{i + 1} = a{i} * a{i}\n" for i in range(40)) + "for i in 1..a40 { }",
    ],
    ids=["nested", "long", "tower", "states", "terms", "lets", "depth", "squares"],
)
def test_input_that_would_expand_past_a_limit_is_refused_at_once(text):
    start = time.process_time()
    with pytest.raises(dbncheck.InputError, match="limit"):
        dbncheck.parse(HEAD + text)
    assert time.process_time() - start < 5  # it would otherwise take hours


def test_released_files_may_use_the_new_keywords_as_names():
    model = dbncheck.parse(
        "variables param, data, for, let, slice, if {then, else, rest}, in\n"
        "step { let -> for'; for -> in'\n data, slice -> param'\n table if' | let { *: 1, 0, 0 } }"
    )
    assert len(model.step) == 5 and model.states["if"] == ("then", "else", "rest")


def test_loops_make_names_and_a_branch_that_they_rule_out_may_name_nothing():
    model = dbncheck.parse(
        "param n = 3\nfor i in 1..n { for j in 1..2 { variables X_$i_$j } }\n"
        "step { for i in 1..n { X_$i_1' := if i = 1 then X_$(n)_2 else X_$(i - 1)_1 } }"
    )
    assert [edge.ends for edge in model.step] == [("X_3_2", "X_1_1"), ("X_1_1", "X_2_1"), ("X_2_1", "X_3_1")]
    assert len(model.set({"n": 5}).variables) == 10
    assert ":3  X_1_1 -> X_2_1'  (with i = 2)" in str(dbncheck.verify(model, "G !reaches(X_1_1[0], X_2_1)"))


def test_slice_holds_in_slice_0_too_and_alone_makes_a_plain_network():
    text = "variables A, B\nslice { A := {0: 0.25, 1: rest}; B := 1 - A }\n"
    assert not dbncheck.parse(text).dynamic
    for more in ("step { }", "step { }\ninitial { }"):
        assert dbncheck.curve(text + more, "prob(B = 1)", 2).values == [0.25] * 3


def test_keys_that_come_out_equal_add_up_and_states_match_by_name():
    model = dbncheck.parse(
        "param cap = 2\nvariables Q {0..cap}, A {x, y}, B {y, z, x}\ninitial { Q := 0; A := x; B := A }\n"
        "step { Q' := {min(Q + 1, cap): 0.5, Q: rest} }"
    )
    assert dbncheck.curve(model, "prob(Q = cap)", 3).values == [0, 0, 0.25, 0.5]
    assert dbncheck.quantity(model, "prob(B[0] = x)").value == 1


def test_derived_parameters_follow_and_changes_to_the_model_outlast_a_new_value():
    model = dbncheck.parse("param a = 0.1, b = 2 * a\nvariables X, Y\nslice { table X { rest, b }; Y := X }")
    assert dbncheck.quantity(model.set({"a": 0.3}), "prob(Y = 1)").value == 0.6
    assert dbncheck.quantity(model.do("X=1").set("a=0.3"), "prob(Y = 1)").value == 1
    with pytest.raises(dbncheck.InputError, match="unknown parameter `c`"):
        model.set("c=1")


def plant(n, gate):
    return dbncheck.parse(
        f"for i in 1..{n} {{ variables P_$i {{ok, failed}}; slice {{ P_$i := {{failed: 1/10, ok: rest}} }} }}\n"
        f"variables Sys {{up, down}}, U {{}}\nslice {{ {gate} }}"
    )


def test_a_wide_gate_costs_what_its_text_does():
    either = " or ".join(f"P_{i} = failed" for i in range(1, 36))
    model = plant(35, f"Sys := if {either} then down else up; U := 7 * count(P_* = failed)")
    assert dbncheck.verify(model, "prob(Sys = up) = (9/10)^35", "mean(U) = 24.5")
    votes = plant(300, "Sys := if count(P_* = failed) >= 2 then down else up")
    assert float(dbncheck.quantity(votes, "prob(Sys = up)")) == pytest.approx(0.9**300 + 30 * 0.9**299)


def test_a_wide_formula_fails_only_for_a_setting_that_its_parents_can_have():
    share = "U := count(P_* = failed) / (count(P_* = failed) + count(P_* = ok))"
    assert dbncheck.verify(plant(12, share), "mean(U) = 0.1")
    with pytest.raises(dbncheck.InputError, match="P_12 = ok: it divides by 0"):
        dbncheck.quantity(plant(12, "U := 1 / count(P_* = failed)"), "mean(U)")


def test_a_long_clock_is_never_a_dense_table():
    model = dbncheck.parse("variables H {0..8759}\ninitial { H := 0 }\nstep { H' := (H + 1) mod 8760 }")
    assert dbncheck.quantity(model, "mean(H)", 30).value == 30


def test_info_lists_parents_and_lint_finds_a_state_that_no_formula_yields():
    model = plant(20, "Sys := if count(P_* = failed) > 20 then down else up; U := count(P_1? = ok)")
    assert "U reads P_10, P_11" in str(dbncheck.info(model))
    assert [each.message for each in dbncheck.lint(model).findings] == [
        "`Sys` can never be `down`: no formula yields it"
    ]


def test_a_loop_that_shows_only_in_a_subscript_gives_each_pass_its_own_lag():
    model = dbncheck.parse(
        "variables X, Y_1, Y_2, Z\nstep { for k in 1..2 { Y_$k[t] := count(X[t-k] = 1) }; Z[t] := X[t - 1 mod 2 - 3] }"
    )
    assert [(edge.child, edge.lag) for edge in model.step] == [("Y_1", 1), ("Y_2", 2), ("Z", 4)]


def test_a_wide_total_beside_a_long_lag():
    model = dbncheck.parse(
        "for i in 1..9 { variables P_$i; slice { P_$i := {1: 0.5, 0: rest} } }\nvariables L, U {}, W {}\n"
        "initial { L := 0 }\nstep { L[t] := P_1[t-2]; L[1] := 0 }\nslice { U := sum(P_*) + L; W := 2 * U }"
    )
    assert dbncheck.curve(model, "mean(W)", 2).values == [9, 9, 10]


def test_a_wide_sum_may_have_unknown_terms_and_many_on_one_parent():
    text = "U := sum(if P_* = failed then price else 0) + sum(if P_1 = failed then k else 0 for k in 1..600)"
    model = dbncheck.parse(
        "param price = [9, 11]\n"
        "for i in 1..24 { variables P_$i {ok, failed}; slice { P_$i := {failed: 0.5, ok: rest} } }\n"
        f"variables U {{}}\nslice {{ {text} }}"
    )
    assert dbncheck.verify(model, "90257 <= mean(U) <= 90283")


def test_comments_and_rows_of_released_files_are_no_ranges_or_loops():
    model = dbncheck.parse(
        'variables A {low, // or so...\n "a$b"}, B\n'
        "initial { table A { 1e-4, 1-1e-4 }; table B | A { a$b: 0, 1; *: 1, 0 } }"
    )
    assert dbncheck.quantity(model, "prob(B = 1)").value == 0.9999


def test_convert_writes_what_loops_made_from_data():
    model = dbncheck.parse(
        "data parts = { name, rate; Pump, 0.1; Fan, 0.2 }\nvariables N {0..2}, Z\n"
        "for p in parts.name { variables $p; slice { $p := {1: parts.rate(name = p), 0: rest} } }\n"
        "slice { for i in 1..1 { N := {i: 0.25, 1: 0.25, 2: rest} }; table Z { sum(exp(-k) for k in 1..1000), rest } }"
    )
    assert dbncheck.verify(dbncheck.dumps(model).text, "prob(Fan = 1) = 0.2 & prob(N = 1) = 0.5 & prob(Z = 0) > 0.58")


LUMPABLE = """param p = 0.1
variables X {a, b, c}, Z
initial { X := a; Z := 0 }
step { X' := if X = a then {b: p, c: p, a: rest} else {a: 2 * p, X: rest}; Z' := {1: p, 0: rest} }"""


def test_a_reduced_model_keeps_no_parameter_that_only_some_of_its_tables_follow():
    reduced = dbncheck.lump_apply(LUMPABLE, {"X": [["a"], ["b", "c"]]}).model
    assert not dbncheck.parse(dbncheck.dumps(reduced).text).parameters


def test_lumping_with_irrational_entries():
    model = dbncheck.parse(LUMPABLE, set="p=exp(-3)")
    assert dbncheck.lump_find(model, partition={"X": [["a"], ["b", "c"]]}).partition["X"] == [["a"], ["b", "c"]]
    assert dbncheck.lump_check(model, {"X": [["a"], ["b", "c"]]})["strong"].value is True
    assert dbncheck.lump_check(model, {"X": [["a", "b"], ["c"]]})["strong"].value is False
    reduced = dbncheck.parse(dbncheck.dumps(dbncheck.lump_apply(model, {"X": [["a"], ["b", "c"]]}).model).text)
    assert dbncheck.curve(reduced, "prob(X = a)", 3).values == pytest.approx(
        dbncheck.curve(model, "prob(X = a)", 3).values
    )


def test_a_no_break_space_is_a_space():
    model = "variables A\nfor i in 1..1 { slice { let p = 0.25; A := {1: p, 0: rest} } }".replace(" ", "\xa0")
    assert dbncheck.verify(model, "let q = prob(A = 1)\nq = 0.25".replace(" ", "\xa0"))
