-- Something other than a refund that people sign for: a company's own, or a skill's.
CREATE TABLE actions (
    id          text PRIMARY KEY REFERENCES approvals,
    name        text NOT NULL,  -- as it is declared, or SKILL.ACTION
    customer_id text REFERENCES customers,
    arguments   jsonb NOT NULL,
    title       jsonb NOT NULL,  -- kept here, since its declaration may change or go
    details     jsonb NOT NULL,  -- the lines of its card
    purpose     text NOT NULL,  -- of the group that has its card
    may_be_taken_over boolean NOT NULL,

    words       text NOT NULL,  -- in which it was asked for
    warnings    text[] NOT NULL,
    language    text NOT NULL,
    ticket_id   bigint REFERENCES tickets,
    message_id  bigint REFERENCES messages,  -- whose run is paused for it
    asked_in    jsonb,  -- the thread of the colleague who asked
    followers   bigint[] NOT NULL DEFAULT '{}',  -- other tickets that are owed its outcome

    state       text NOT NULL DEFAULT 'pending',
    is_open     boolean NOT NULL
        GENERATED ALWAYS AS (state IN ('pending', 'approved', 'running', 'unknown')) STORED,
    reason      text,  -- why it failed or is in doubt
    note        text,  -- a person's words, or those of whatever ran it
    changed_by  text,
    changed_at  timestamptz NOT NULL DEFAULT now(),
    created_at  timestamptz NOT NULL DEFAULT now()
);
-- The same thing cannot be asked for twice at once.
CREATE UNIQUE INDEX one_open_action ON actions (name, coalesce(customer_id, ''), md5(arguments::text))
    WHERE is_open;
CREATE INDEX actions_by_customer ON actions (customer_id);
CREATE INDEX actions_by_ticket ON actions (ticket_id);
CREATE INDEX actions_by_time ON actions (created_at, id);
CREATE INDEX audit_by_action ON audit_log ((detail ->> 'action_id'))
    WHERE detail ->> 'action_id' IS NOT NULL;

-- Terms never change, and arguments may have to be erased. So the terms hold their digest.
CREATE FUNCTION action_terms(id text, name text, customer_id text, arguments jsonb, details jsonb)
RETURNS text[] LANGUAGE sql STABLE AS $$
    SELECT ARRAY[name, coalesce(customer_id, ''),
                 encode(sha256(convert_to(jsonb_build_array(id, arguments, details)::text, 'UTF8')),
                        'hex')]
$$;

CREATE FUNCTION guard_new_action() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    IF NEW.state <> 'pending' OR NOT EXISTS (
        SELECT FROM approvals WHERE id = NEW.id AND state = 'pending'
        AND terms = action_terms(NEW.id, NEW.name, NEW.customer_id, NEW.arguments, NEW.details)
    ) THEN
        RAISE check_violation USING MESSAGE = 'an action begins as pending, on its approval''s terms';
    END IF;
    RETURN NEW;
END $$;
CREATE TRIGGER guard_new_action BEFORE INSERT ON actions
    FOR EACH ROW EXECUTE FUNCTION guard_new_action();

CREATE FUNCTION guard_action_change() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    IF (NEW.name, NEW.customer_id) IS DISTINCT FROM (OLD.name, OLD.customer_id)
       OR (NEW.arguments, NEW.details) <> (OLD.arguments, OLD.details)
          AND (OLD.is_open OR (NEW.arguments, NEW.details) <> ('{}'::jsonb, '[]'::jsonb)) THEN
        RAISE check_violation USING MESSAGE = 'the terms of an action never change';
    END IF;
    IF NEW.state <> OLD.state AND (OLD.state, NEW.state) NOT IN (
        ('pending', 'approved'), ('pending', 'rejected'), ('pending', 'expired'),
        ('pending', 'withdrawn'), ('pending', 'taken_over'),
        ('approved', 'running'), ('approved', 'failed'), ('approved', 'unknown'),
        ('running', 'done'), ('running', 'failed'), ('running', 'unknown'),
        ('unknown', 'done'), ('unknown', 'failed')
    ) THEN
        RAISE check_violation
            USING MESSAGE = format('an action cannot go from %s to %s', OLD.state, NEW.state);
    END IF;
    -- Its approval ends with it, and refuses to be approved without its signatures.
    IF OLD.state = 'pending' AND NEW.state <> 'pending' THEN
        UPDATE approvals SET state = replace(NEW.state, 'taken_over', 'withdrawn'), automatic = false
        WHERE id = NEW.id;
    END IF;
    RETURN NEW;
END $$;
CREATE TRIGGER guard_action_change BEFORE UPDATE ON actions
    FOR EACH ROW EXECUTE FUNCTION guard_action_change();

-- What a skill has made for staff.
CREATE TABLE files (
    id          text PRIMARY KEY,
    name        text NOT NULL,
    content     bytea NOT NULL,
    made_for    text[] NOT NULL,  -- the names of those who asked. An action's signers may read it too
    action_id   text REFERENCES actions,
    is_result   boolean NOT NULL,  -- of running that action, and not a part of its proposal
    customer_id text REFERENCES customers,
    created_at  timestamptz NOT NULL DEFAULT clock_timestamp()
);
CREATE INDEX files_by_action ON files (action_id);

-- What a skill keeps from one message of a conversation to the next.
CREATE TABLE skill_memory (
    skill        text NOT NULL,
    conversation text NOT NULL,
    customer_id  text REFERENCES customers,
    content      jsonb NOT NULL,
    is_latest    boolean NOT NULL,  -- the skill answered the conversation's latest message
    updated_at   timestamptz NOT NULL DEFAULT now(),
    PRIMARY KEY (conversation, skill)
);
