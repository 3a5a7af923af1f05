-- The latest fact on each subject: a bot, a bot in a chat, or a group that has moved. Processes read on from a revision.
CREATE TABLE "oxherd"."telegram_facts" (
  "subject" text COLLATE "C" PRIMARY KEY,
  "fact" jsonb NOT NULL,
  "revision" bigserial UNIQUE
);
