CREATE TABLE "repeater_pairings" (
	"chat" text COLLATE "C" NOT NULL,
	"cue" text COLLATE "C" NOT NULL,
	"reply" text COLLATE "C" NOT NULL,
	"count" integer NOT NULL,
	"seen" bigint NOT NULL,
	PRIMARY KEY ("chat", "cue", "reply")
);
--> statement-breakpoint
CREATE INDEX "repeater_pairings_strong" ON "repeater_pairings" ("chat") WHERE "count" >= 3;
