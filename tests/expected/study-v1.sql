-- A simulated study in the first format, as Advisee 0.1 stored it.
BEGIN TRANSACTION;
CREATE TABLE advisee_format (
	version_num VARCHAR(32) NOT NULL, 
	CONSTRAINT advisee_format_pkc PRIMARY KEY (version_num)
);
INSERT INTO "advisee_format" VALUES('0001');
CREATE TABLE answers (
	person TEXT NOT NULL, 
	turn INTEGER NOT NULL, 
	screen INTEGER NOT NULL, 
	content TEXT NOT NULL, 
	stored DOUBLE NOT NULL, 
	seconds DOUBLE, 
	PRIMARY KEY (person, turn), 
	FOREIGN KEY(person) REFERENCES people (id) ON DELETE CASCADE
);
INSERT INTO "answers" VALUES('p505bf1363403',0,0,'{"consent":"yes"}',1.7988050777194404602e+09,1.5);
INSERT INTO "answers" VALUES('p505bf1363403',1,1,'{"answer":"cat"}',1.7988050777301511765e+09,1.5);
INSERT INTO "answers" VALUES('p505bf1363403',2,2,'{"answer":"cat"}',1.79880507773967051503e+09,1.5);
INSERT INTO "answers" VALUES('p505bf1363403',3,3,'{"answer":"cat"}',1.79880507775205802922e+09,1.5);
INSERT INTO "answers" VALUES('p505bf1363403',4,4,'{"answer":"cat"}',1.79880507776274919506e+09,1.5);
INSERT INTO "answers" VALUES('p505bf1363403',5,5,'{"answer":"cat"}',1.79880507777528524399e+09,1.5);
INSERT INTO "answers" VALUES('p505bf1363403',6,6,'{"answer":"cat"}',1.79880507778250956539e+09,1.5);
INSERT INTO "answers" VALUES('pa5bad50fe48e',0,0,'{"consent":"yes"}',1.79880507780472183223e+09,1.5);
INSERT INTO "answers" VALUES('pa5bad50fe48e',1,1,'{"answer":"cat"}',1.79880507781437087065e+09,1.5);
INSERT INTO "answers" VALUES('pa5bad50fe48e',2,2,'{"answer":"cat"}',1.7988050778267831802e+09,1.5);
CREATE TABLE deleted (
	fingerprint TEXT NOT NULL, 
	PRIMARY KEY (fingerprint)
);
CREATE TABLE people (
	id TEXT NOT NULL, 
	version INTEGER NOT NULL, 
	token TEXT NOT NULL, 
	role TEXT NOT NULL, 
	platform_id TEXT NOT NULL, 
	session TEXT NOT NULL, 
	submission JSON NOT NULL, 
	condition TEXT NOT NULL, 
	seed BIGINT NOT NULL, 
	status TEXT NOT NULL, 
	started DOUBLE NOT NULL, 
	seen DOUBLE NOT NULL, 
	"plan" JSON NOT NULL, 
	bonus_list INTEGER, 
	PRIMARY KEY (id), 
	UNIQUE (token), 
	UNIQUE (role, platform_id), 
	FOREIGN KEY(version) REFERENCES versions (id)
);
INSERT INTO "people" VALUES('p505bf1363403',1,'Gjka8yQToLG0nuPYrL0__1Tf5z7VTM46','participant','done','session-done','{"study": ""}','b',98216247131657,'finished',1.7988050777131595611e+09,1.79880507778250956539e+09,'[[0, "consent", 0, ""], [1, "initial", 1, "secret8"], [1, "final", 1, "secret8"], [1, "initial", 2, "secret13"], [1, "final", 2, "secret13"], [1, "initial", 3, "secret12"], [1, "final", 3, "secret12"]]',NULL);
INSERT INTO "people" VALUES('pa5bad50fe48e',1,'Ew_IzY3FH9NWUt79wi1-x-qj3ImTxTpV','participant','halfway','session-halfway','{"study": ""}','a',170918764260656,'active',1.79880507779992890359e+09,1.79880507779992890359e+09,'[[0, "consent", 0, ""], [1, "initial", 1, "secret4"], [1, "final", 1, "secret4"], [1, "initial", 2, "secret8"], [1, "final", 2, "secret8"], [1, "initial", 3, "secret11"], [1, "final", 3, "secret11"]]',NULL);
CREATE TABLE settings (
	name TEXT NOT NULL, 
	value TEXT NOT NULL, 
	PRIMARY KEY (name)
);
INSERT INTO "settings" VALUES('paused','no');
INSERT INTO "settings" VALUES('key','444e6ffa96d5ffb7379ec0dff0c49b3c0856f503cff843fb418c1e0f1bce77a9');
INSERT INTO "settings" VALUES('study','test');
CREATE TABLE versions (
	id INTEGER NOT NULL, 
	digest TEXT NOT NULL, 
	content TEXT NOT NULL, 
	PRIMARY KEY (id), 
	UNIQUE (digest)
);
INSERT INTO "versions" VALUES(1,'9c334c618485eef29c22a3a6a559a3f4d6a460b43893b97250b2714e60e741f6','{"config": {"format": 1, "id": "test", "title": "A small study", "recruiting": {"platform": "prolific", "codes": {"finished": "DONE1", "no_consent": "NOPE1", "failed_checks": "FAIL1", "screened_out": "SCRN1"}}, "bonus": {"start": 20.0, "points_per_unit": 100.0}, "task": {"question": "Which is it?", "options": {"cat": "A cat", "dog": "A dog"}, "advice": "after", "comment": true, "reward": 10.0, "penalty": 20.0}, "conditions": {"a": {}, "b": {}}, "steps": [{"type": "consent", "page": "consent.md"}, {"type": "trials", "count": 3}]}, "pages": {"consent.md": {"title": "Consent", "html": "<p>A test. &lt;script&gt;alert(1)&lt;/script&gt;</p>\n"}}, "lines": {}, "items": {"items.csv": [{"item": "secret0", "advice": "dog", "truth": "cat", "advice_confidence": 0.7, "number_number": 0.0, "item_number": "0"}, {"item": "secret1", "advice": "dog", "truth": "dog", "advice_confidence": 0.71, "number_number": 1.0, "item_number": "1"}, {"item": "secret2", "advice": "cat", "truth": "cat", "advice_confidence": 0.72, "number_number": 2.0, "item_number": "2"}, {"item": "secret3", "advice": "cat", "truth": "dog", "advice_confidence": 0.73, "number_number": 3.0, "item_number": "3"}, {"item": "secret4", "advice": "cat", "truth": "cat", "advice_confidence": 0.74, "number_number": 4.0, "item_number": "4"}, {"item": "secret5", "advice": "dog", "truth": "dog", "advice_confidence": 0.75, "number_number": 5.0, "item_number": "5"}, {"item": "secret6", "advice": "dog", "truth": "cat", "advice_confidence": 0.76, "number_number": 6.0, "item_number": "6"}, {"item": "secret7", "advice": "dog", "truth": "dog", "advice_confidence": 0.77, "number_number": 7.0, "item_number": "7"}, {"item": "secret8", "advice": "cat", "truth": "cat", "advice_confidence": 0.78, "number_number": 8.0, "item_number": "8"}, {"item": "secret9", "advice": "cat", "truth": "dog", "advice_confidence": 0.79, "number_number": 9.0, "item_number": "9"}, {"item": "secret10", "advice": "cat", "truth": "cat", "advice_confidence": 0.8, "number_number": 10.0, "item_number": "10"}, {"item": "secret11", "advice": "dog", "truth": "dog", "advice_confidence": 0.81, "number_number": 11.0, "item_number": "11"}, {"item": "secret12", "advice": "dog", "truth": "cat", "advice_confidence": 0.82, "number_number": 12.0, "item_number": "12"}, {"item": "secret13", "advice": "dog", "truth": "dog", "advice_confidence": 0.83, "number_number": 13.0, "item_number": "13"}, {"item": "secret14", "advice": "cat", "truth": "cat", "advice_confidence": 0.84, "number_number": 14.0, "item_number": "14"}, {"item": "secret15", "advice": "cat", "truth": "dog", "advice_confidence": 0.85, "number_number": 15.0, "item_number": "15"}, {"item": "secret16", "advice": "cat", "truth": "cat", "advice_confidence": 0.86, "number_number": 16.0, "item_number": "16"}, {"item": "secret17", "advice": "dog", "truth": "dog", "advice_confidence": 0.87, "number_number": 17.0, "item_number": "17"}, {"item": "secret18", "advice": "dog", "truth": "cat", "advice_confidence": 0.88, "number_number": 18.0, "item_number": "18"}, {"item": "secret19", "advice": "dog", "truth": "dog", "advice_confidence": 0.89, "number_number": 19.0, "item_number": "19"}]}, "curves": {}, "media": {}}');
CREATE INDEX places ON people (role, condition, status, seen);
COMMIT;
