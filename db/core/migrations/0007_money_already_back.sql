-- It ended unpaid after a restore, and may have been paid after the backup was made.
ALTER TABLE refunds ADD may_be_paid boolean NOT NULL DEFAULT false;

-- A payout is held when its gateway shows that the money has gone back some other way.
-- A refund that may be paid can turn out to be, although its signatures were lost.
CREATE OR REPLACE FUNCTION guard_refund_change() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    IF (NEW.charge_id, NEW.amount, NEW.currency, NEW.payment_ref) IS DISTINCT FROM
       (OLD.charge_id, OLD.amount, OLD.currency, OLD.payment_ref) THEN
        RAISE check_violation USING MESSAGE = 'the terms of a refund never change';
    END IF;
    IF NEW.state <> OLD.state AND (OLD.state, NEW.state) NOT IN (
        ('pending', 'approved'), ('pending', 'rejected'), ('pending', 'expired'),
        ('pending', 'withdrawn'),
        ('approved', 'paying'), ('approved', 'held'), ('approved', 'paid'),
        ('held', 'approved'), ('held', 'cancelled'),
        ('paying', 'paid'), ('paying', 'failed'), ('paying', 'unknown'), ('paying', 'held'),
        ('unknown', 'paid'), ('unknown', 'failed'), ('unknown', 'held'),
        ('failed', 'paying'), ('failed', 'paid'), ('failed', 'cancelled'),
        ('paid', 'failed')
    ) AND NOT (OLD.may_be_paid AND NOT OLD.is_open AND NEW.state = 'paid') THEN
        RAISE check_violation
            USING MESSAGE = format('a refund cannot go from %s to %s', OLD.state, NEW.state);
    END IF;
    -- Its approval ends with it, and refuses to be approved without its signatures.
    IF OLD.state = 'pending' AND NEW.state <> 'pending' THEN
        UPDATE approvals SET state = NEW.state WHERE id = NEW.id;
    END IF;
    RETURN NEW;
END $$;
