SESSION_CONFIGS = [{"name": n, "app_sequence": [n], "num_demo_participants": 2} for n in ("rely_live",)]
SESSION_CONFIG_DEFAULTS = {"real_world_currency_per_point": 0.02, "participation_fee": 0}
PARTICIPANT_FIELDS = ["condition"]
LANGUAGE_CODE = "en"
SECRET_KEY = "loopback-benchmark-only"
