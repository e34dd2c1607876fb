import random

from otree.api import *


class C(BaseConstants):
    NAME_IN_URL = "rely_live"
    PLAYERS_PER_GROUP = None
    NUM_ROUNDS = 1


ITEMS = [{"age": 20 + i, "hours": 30 + i % 20, "advice": "high" if i % 2 else "low", "conf": 55 + i} for i in range(40)]


class Subsession(BaseSubsession):
    pass


class Group(BaseGroup):
    pass


class Player(BasePlayer):
    done = models.IntegerField(initial=0)


class Answer(ExtraModel):
    player = models.Link(Player)
    n = models.IntegerField()
    item = models.IntegerField()
    accept = models.BooleanField()


def creating_session(subsession):
    subsession.set_group_matrix([[p] for p in subsession.get_players()])  # live messages cost O(group size)
    for i, p in enumerate(subsession.get_players()):
        p.participant.condition = ["plain", "confidence"][i % 2]
        p.participant.vars["order"] = random.sample(range(40), 40)


class Trials(Page):
    @staticmethod
    def live_method(player, data):
        order = player.participant.vars["order"]
        if data.get("n") == player.done < 40:
            Answer.create(player=player, n=player.done, item=order[player.done], accept=data["accept"])
            player.done += 1
        return {player.id_in_group: {"n": player.done, "item": ITEMS[order[player.done]] if player.done < 40 else None}}


page_sequence = [Trials]
