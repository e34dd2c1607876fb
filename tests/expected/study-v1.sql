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
INSERT INTO "answers" VALUES('p61058fc255ca',0,0,'{"consent":"yes"}',1.79880402001120924949e+09,1.5);
INSERT INTO "answers" VALUES('p61058fc255ca',1,1,'{"answer":"cat"}',1.7988040200204184055e+09,1.5);
INSERT INTO "answers" VALUES('p61058fc255ca',2,2,'{"answer":"cat"}',1.79880402002797198292e+09,1.5);
INSERT INTO "answers" VALUES('p61058fc255ca',3,3,'{"answer":"cat"}',1.79880402003626394275e+09,1.5);
INSERT INTO "answers" VALUES('p61058fc255ca',4,4,'{"answer":"cat"}',1.79880402004431271551e+09,1.5);
INSERT INTO "answers" VALUES('p61058fc255ca',5,5,'{"answer":"cat"}',1.79880402005211234095e+09,1.5);
INSERT INTO "answers" VALUES('p61058fc255ca',6,6,'{"answer":"cat"}',1.79880402006228065497e+09,1.5);
INSERT INTO "answers" VALUES('pf7065673d3d9',0,0,'{"consent":"yes"}',1.79880402007545304294e+09,1.5);
INSERT INTO "answers" VALUES('pf7065673d3d9',1,1,'{"answer":"cat"}',1.79880402008335804932e+09,1.5);
INSERT INTO "answers" VALUES('pf7065673d3d9',2,2,'{"answer":"cat"}',1.79880402009082317358e+09,1.5);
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
INSERT INTO "people" VALUES('p61058fc255ca',1,'g5CHES32wq4aTns8qwgaXxLhL8rdqmxv','participant','done','session-done','{"study": ""}','a',35506700672655,'finished',1.79880401999224829676e+09,1.79880402006228065497e+09,'[[0, "consent", 0, ""], [1, "initial", 1, "secret16"], [1, "final", 1, "secret16"], [1, "initial", 2, "secret5"], [1, "final", 2, "secret5"], [1, "initial", 3, "secret6"], [1, "final", 3, "secret6"]]',NULL);
INSERT INTO "people" VALUES('pf7065673d3d9',1,'lV1fhl1FiqhrydmLKDBMjYF05cuG9i04','participant','halfway','session-halfway','{"study": ""}','b',13260196293025,'active',1.79880402007123184207e+09,1.79880402007123184207e+09,'[[0, "consent", 0, ""], [1, "initial", 1, "secret9"], [1, "final", 1, "secret9"], [1, "initial", 2, "secret4"], [1, "final", 2, "secret4"], [1, "initial", 3, "secret12"], [1, "final", 3, "secret12"]]',NULL);
CREATE TABLE settings (
	name TEXT NOT NULL, 
	value TEXT NOT NULL, 
	PRIMARY KEY (name)
);
INSERT INTO "settings" VALUES('paused','no');
INSERT INTO "settings" VALUES('key','9677f1770bb605e130385606b67e250fc7a32e7ea98553da38afee2638bdcfa5');
INSERT INTO "settings" VALUES('study','test');
CREATE TABLE versions (
	id INTEGER NOT NULL, 
	digest TEXT NOT NULL, 
	content TEXT NOT NULL, 
	PRIMARY KEY (id), 
	UNIQUE (digest)
);
INSERT INTO "versions" VALUES(1,'f82d6dbb9df99a2d9a02167763865ef82160b537de0b0b99b2d158d8291d5aeb','{"config": {"format": 1, "id": "test", "title": "A small study", "recruiting": {"platform": "prolific", "codes": {"finished": "DONE1", "no_consent": "NOPE1", "failed_checks": "FAIL1", "screened_out": "SCRN1"}}, "bonus": {"start": 20.0, "points_per_unit": 100.0}, "task": {"question": "Which is it?", "options": {"cat": "A cat", "dog": "A dog"}, "advice": "after", "comment": true, "reward": 10.0, "penalty": 20.0}, "conditions": {"a": {}, "b": {}}, "steps": [{"type": "consent", "page": "consent.md"}, {"type": "trials", "count": 3}]}, "pages": {"consent.md": {"title": "Consent", "html": "<p>A test. &lt;script&gt;alert(1)&lt;/script&gt;</p>\n"}}, "lines": {}, "items": {"items.csv": [{"item": "secret0", "advice": "dog", "truth": "cat", "advice_confidence": 0.7, "item_number": "0"}, {"item": "secret1", "advice": "dog", "truth": "dog", "advice_confidence": 0.71, "item_number": "1"}, {"item": "secret2", "advice": "cat", "truth": "cat", "advice_confidence": 0.72, "item_number": "2"}, {"item": "secret3", "advice": "cat", "truth": "dog", "advice_confidence": 0.73, "item_number": "3"}, {"item": "secret4", "advice": "cat", "truth": "cat", "advice_confidence": 0.74, "item_number": "4"}, {"item": "secret5", "advice": "dog", "truth": "dog", "advice_confidence": 0.75, "item_number": "5"}, {"item": "secret6", "advice": "dog", "truth": "cat", "advice_confidence": 0.76, "item_number": "6"}, {"item": "secret7", "advice": "dog", "truth": "dog", "advice_confidence": 0.77, "item_number": "7"}, {"item": "secret8", "advice": "cat", "truth": "cat", "advice_confidence": 0.78, "item_number": "8"}, {"item": "secret9", "advice": "cat", "truth": "dog", "advice_confidence": 0.79, "item_number": "9"}, {"item": "secret10", "advice": "cat", "truth": "cat", "advice_confidence": 0.8, "item_number": "10"}, {"item": "secret11", "advice": "dog", "truth": "dog", "advice_confidence": 0.81, "item_number": "11"}, {"item": "secret12", "advice": "dog", "truth": "cat", "advice_confidence": 0.82, "item_number": "12"}, {"item": "secret13", "advice": "dog", "truth": "dog", "advice_confidence": 0.83, "item_number": "13"}, {"item": "secret14", "advice": "cat", "truth": "cat", "advice_confidence": 0.84, "item_number": "14"}, {"item": "secret15", "advice": "cat", "truth": "dog", "advice_confidence": 0.85, "item_number": "15"}, {"item": "secret16", "advice": "cat", "truth": "cat", "advice_confidence": 0.86, "item_number": "16"}, {"item": "secret17", "advice": "dog", "truth": "dog", "advice_confidence": 0.87, "item_number": "17"}, {"item": "secret18", "advice": "dog", "truth": "cat", "advice_confidence": 0.88, "item_number": "18"}, {"item": "secret19", "advice": "dog", "truth": "dog", "advice_confidence": 0.89, "item_number": "19"}]}, "curves": {}, "media": {}}');
CREATE INDEX places ON people (role, condition, status, seen);
COMMIT;
