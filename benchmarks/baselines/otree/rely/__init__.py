import random
from otree.api import *


class C(BaseConstants):
    NAME_IN_URL = "rely"
    PLAYERS_PER_GROUP = None
    NUM_ROUNDS = 40


ITEMS = [
    dict(age=20 + i, hours=30 + i % 20, advice="high" if i % 2 else "low", conf=55 + i, ai_right=i % 4 > 0)
    for i in range(40)
]


class Subsession(BaseSubsession):
    pass


class Group(BaseGroup):
    pass


class Player(BasePlayer):
    item = models.IntegerField()
    accept = models.BooleanField(choices=[[True, "Accept"], [False, "Reject"]])


def creating_session(subsession):
    if subsession.round_number == 1:
        for i, p in enumerate(subsession.get_players()):
            p.participant.condition = ["plain", "confidence"][i % 2]
            p.participant.vars["order"] = random.sample(range(40), 40)


class Trial(Page):
    form_model = "player"
    form_fields = ["accept"]

    @staticmethod
    def vars_for_template(player):
        player.item = player.participant.vars["order"][player.round_number - 1]
        return dict(ITEMS[player.item], show=player.participant.condition == "confidence")

    @staticmethod
    def before_next_page(player, timeout_happened):
        player.payoff = int(player.accept == ITEMS[player.item]["ai_right"])


page_sequence = [Trial]
