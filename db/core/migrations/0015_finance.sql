-- Someone who is away, and the colleague who signs for them until then. The audit log has the past.
CREATE TABLE absences (
    name             text PRIMARY KEY,
    account          text NOT NULL,
    stand_in         text NOT NULL CHECK (stand_in <> name),
    stand_in_account text NOT NULL CHECK (stand_in_account <> account),
    ends_at          timestamptz NOT NULL
);
CREATE VIEW running_absences AS
    SELECT name, account, stand_in, stand_in_account, ends_at FROM absences WHERE ends_at > now();

CREATE FUNCTION guard_absence() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    PERFORM pg_advisory_xact_lock(hashtextextended('absences', 0));
    IF EXISTS (SELECT FROM running_absences WHERE name = NEW.stand_in OR stand_in = NEW.name) THEN
        RAISE check_violation USING MESSAGE = 'a stand-in has no stand-in';
    END IF;
    RETURN NEW;
END $$;
CREATE TRIGGER guard_absence BEFORE INSERT OR UPDATE ON absences
    FOR EACH ROW EXECUTE FUNCTION guard_absence();

ALTER TABLE signatures ADD on_behalf_of text, ADD on_behalf_of_account text,
    ADD CHECK ((on_behalf_of IS NULL) = (on_behalf_of_account IS NULL));

-- A stand-in's signature counts as both people's. guard_signature has locked the approval by now,
-- since triggers fire in the order of their names.
CREATE FUNCTION guard_stand_in() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    IF NEW.on_behalf_of IS NOT NULL AND NOT EXISTS (
        SELECT FROM running_absences WHERE (name, stand_in) = (NEW.on_behalf_of, NEW.name)
    ) THEN
        RAISE check_violation USING MESSAGE = 'only their stand-in signs for someone';
    END IF;
    IF EXISTS (SELECT FROM approvals WHERE id = NEW.approval_id AND (
        NEW.on_behalf_of = ANY(requester_names) OR NEW.on_behalf_of_account = ANY(requester_accounts)
    )) THEN
        RAISE check_violation USING MESSAGE = 'nobody signs for someone who asked for it';
    END IF;
    IF EXISTS (SELECT FROM signatures WHERE approval_id = NEW.approval_id AND (
        NEW.on_behalf_of IN (name, on_behalf_of) OR NEW.name = on_behalf_of
        OR NEW.on_behalf_of_account IN (account, on_behalf_of_account)
        OR NEW.account = on_behalf_of_account
    )) THEN
        RAISE check_violation USING MESSAGE = 'one person''s authority signs one step';
    END IF;
    RETURN NEW;
END $$;
CREATE TRIGGER guard_stand_in BEFORE INSERT ON signatures
    FOR EACH ROW EXECUTE FUNCTION guard_stand_in();

DROP VIEW signed_approvals;
CREATE VIEW signed_approvals AS
    SELECT approvals.*,
           (SELECT coalesce(json_agg(signatures ORDER BY step), '[]')
            FROM signatures WHERE approval_id = id) AS signatures,
           (SELECT coalesce(json_agg(running_absences ORDER BY name), '[]')
            FROM running_absences) AS absences
    FROM approvals;

-- An approver lowers a refund by replacing it, since its terms never change.
ALTER TABLE refunds ADD lowered_from text UNIQUE REFERENCES refunds, ADD lowered_why text;

CREATE FUNCTION guard_lowering() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    IF NOT EXISTS (
        SELECT FROM refunds earlier WHERE id = NEW.lowered_from AND state = 'withdrawn'
        AND amount > NEW.amount
        AND (charge_id, units, awaits_return) = (NEW.charge_id, NEW.units, NEW.awaits_return)
    ) THEN
        RAISE check_violation USING MESSAGE = 'a lowered refund is the same one for less';
    END IF;
    IF NOT EXISTS (
        SELECT FROM refunds earlier JOIN approvals theirs USING (id), approvals ours
        WHERE earlier.id = NEW.lowered_from AND ours.id = NEW.id
          AND ours.requester_names @> (theirs.requester_names || earlier.changed_by)
    ) THEN
        RAISE check_violation USING MESSAGE = 'whoever lowers a refund joins its requesters';
    END IF;
    RETURN NEW;
END $$;
CREATE TRIGGER guard_lowering BEFORE INSERT ON refunds
    FOR EACH ROW WHEN (NEW.lowered_from IS NOT NULL) EXECUTE FUNCTION guard_lowering();

-- What finance has asked support about a refund, and the answers.
CREATE TABLE remarks (
    id        bigint PRIMARY KEY GENERATED ALWAYS AS IDENTITY,
    refund_id text NOT NULL REFERENCES refunds,
    kind      text NOT NULL CHECK (kind IN ('question', 'answer')),
    name      text NOT NULL,
    text      text NOT NULL
);
CREATE INDEX remarks_by_refund ON remarks (refund_id);
