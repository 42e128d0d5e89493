-- What staff wrote or accepted. Its passages are made from this row.
CREATE TABLE learned_articles (
    id       bigint PRIMARY KEY GENERATED ALWAYS AS IDENTITY,
    question text NOT NULL,
    answer   text NOT NULL,
    asked_as text NOT NULL,  -- other wordings, one a line
    saved_by text NOT NULL,
    saved_at timestamptz NOT NULL DEFAULT now()
);
CREATE UNIQUE INDEX one_answer_per_question ON learned_articles (lower(question));

ALTER TABLE turns ADD asked text NOT NULL DEFAULT '';  -- the question in the message, if any
CREATE INDEX turns_unanswered ON turns (created_at) WHERE unanswered;

UPDATE turns SET unanswered = true, asked = CASE
    WHEN length(body) > 300 AND unanswered AND subject ->> 'question' <> ''
    THEN left(subject ->> 'question', 300) ELSE left(btrim(body), 300) END
FROM messages WHERE id = message_id AND body <> '[erased]'
    AND (unanswered OR outcome = 'asked' AND question ->> 'about' = 'what');

-- Unanswered questions for which an article has since been written.
CREATE TABLE questions_answered (
    message_id bigint NOT NULL REFERENCES messages,
    article_id bigint NOT NULL REFERENCES learned_articles ON DELETE CASCADE,
    PRIMARY KEY (message_id, article_id)
);
CREATE TABLE question_vectors (
    message_id bigint PRIMARY KEY REFERENCES messages,
    model      text NOT NULL,
    vector     bytea NOT NULL  -- float32, little-endian
);

-- Recorded as it happens, because erasing a customer removes what it could be worked out from.
ALTER TABLE tickets ADD resolution text NOT NULL DEFAULT 'no_answer'
    CHECK (resolution IN ('no_answer', 'resolved', 'asked_again', 'person'));

WITH said AS (
    SELECT ticket_id, message_id, outcome, reply FROM turns JOIN messages ON id = message_id
    WHERE category <> 'chitchat' OR outcome <> 'answered'
), evidence (ticket_id, resolution) AS (
    SELECT id, 'person' FROM tickets WHERE taken_by IS NOT NULL
    UNION ALL SELECT ticket_id, 'person' FROM said WHERE outcome = 'escalated'
    UNION ALL SELECT ticket_id, 'person' FROM messages WHERE staff_name IS NOT NULL
    UNION ALL SELECT ticket_id, 'person' FROM refunds JOIN approvals USING (id) WHERE NOT automatic
    UNION ALL SELECT ticket_id, 'person' FROM outbox
              WHERE cause LIKE '%:handover' OR cause LIKE 'forward:%'
    UNION ALL SELECT ticket_id, 'person' FROM audit_log WHERE action IN
              ('ticket.taken_over', 'ticket.replied', 'ticket.agent_replied', 'reply.sent')
    UNION ALL SELECT ticket_id, 'asked_again' FROM said
              WHERE outcome IN ('answered', 'declined') AND reply <> '[erased]'
              GROUP BY ticket_id, reply HAVING count(*) > 1
    UNION ALL SELECT ticket_id, 'resolved' FROM refunds WHERE state = 'paid'
    -- A reply that was held as a draft has a card, whose cause is made from the reply's key.
    UNION ALL SELECT last.ticket_id, 'resolved'
              FROM (SELECT DISTINCT ON (ticket_id) * FROM said
                    ORDER BY ticket_id, message_id DESC) last
              JOIN outbox ON cause = 'turn:' || message_id || ':reply'
              WHERE outcome IN ('answered', 'declined') AND sent_at IS NOT NULL AND NOT EXISTS (
                  SELECT FROM outbox card
                  WHERE card.cause = 'PR' || upper(left(replace(outbox.key::text, '-', ''), 12)))
)
UPDATE tickets SET resolution = strongest.resolution
FROM (SELECT DISTINCT ON (ticket_id) * FROM evidence
      ORDER BY ticket_id, array_position(ARRAY['person', 'asked_again', 'resolved'], resolution)
     ) strongest
WHERE id = ticket_id;

CREATE INDEX offers_by_ticket ON interactions (ticket_id) WHERE content ->> 'kind' = 'offer';
