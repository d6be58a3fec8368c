from math import inf

from streams.worker.live.agenda import Agenda


def taken(agenda, now=0, *, is_browsing):
    turns = iter(lambda: agenda.take(now, is_browsing=is_browsing), None)
    return [turn.user_id for turn in turns]


def test_any_number_of_pages_is_one_turn_in_the_order_of_the_first():
    agenda = Agenda()
    for user, arrivals in [("idle", []), ("b", []), ("a", [1]), ("b", [2]), ("a", [3]), ("a", [])]:
        agenda.ask(user, arrivals)
    assert taken(agenda, is_browsing=True) == ["a", "b"]
    assert taken(agenda, is_browsing=False) == ["idle"]
    assert agenda.serve(agenda.turns["a"]) == [1, 3]


def test_a_page_during_a_turn_waits_for_its_end_and_the_rest_after_it():
    agenda = Agenda()
    agenda.ask("a", [1])
    agenda.serve(turn := agenda.take(0, is_browsing=True))
    agenda.ask("a", [2])
    assert taken(agenda, is_browsing=True) == []
    turn.rests_until = 5
    agenda.finish(turn, inf)
    assert [taken(agenda, now, is_browsing=True) for now in (4, 5)] == [[], ["a"]]


def test_a_record_is_worked_out_again_when_it_stops_holding_and_then_forgotten():
    agenda = Agenda()
    agenda.finish(turn := agenda.turn("a"), holds_until=10)
    assert [taken(agenda, now, is_browsing=False) for now in (9, 10)] == [[], ["a"]]
    agenda.finish(turn, inf)
    assert agenda.turns == {}
