-- A turn holds the conversation's state after it. db/conversation.py has the shapes.
ALTER TABLE turns
    ADD question jsonb,
    ADD subject  jsonb NOT NULL DEFAULT '{}',
    -- The plain reply, while a model writes a better one. It leaves as it is if that run dies.
    ADD held_back jsonb;

UPDATE turns SET question = jsonb_build_object(
    'about', CASE
        WHEN customer_id IS NULL AND staff_name IS NOT NULL THEN 'which_customer'
        WHEN category <> 'refund' OR customer_id IS NULL THEN 'what'
        WHEN cardinality(offered) = 1 THEN 'refund'
        ELSE 'which_charge' END,
    'asked_on', asked_on,
    'words', left(body, 600),
    'choices', (SELECT coalesce(jsonb_agg(jsonb_build_object('invoice_id', id) ORDER BY place), '[]')
                FROM unnest(offered) WITH ORDINALITY AS choice (id, place)))
FROM messages WHERE messages.id = message_id AND outcome = 'asked';

ALTER TABLE turns DROP offered;
