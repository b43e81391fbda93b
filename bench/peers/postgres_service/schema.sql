CREATE TYPE task_status AS ENUM ('queued', 'assigned', 'completed');

CREATE TABLE workers (
    worker_id text COLLATE "C" PRIMARY KEY,
    roles text[] NOT NULL,
    branches text[] NOT NULL DEFAULT '{}',
    score double precision,
    active boolean NOT NULL DEFAULT true
);

-- json rather than jsonb: it comes back as it was sent, and costs no conversion either way.
CREATE TABLE tasks (
    arrival bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    task_id text COLLATE "C" NOT NULL UNIQUE,
    queue text NOT NULL DEFAULT 'default',
    priority integer NOT NULL DEFAULT 0,
    roles text[] NOT NULL,
    branch text,
    score_above double precision,
    ban_list text[] NOT NULL DEFAULT '{}',
    summary json,
    work_package json,
    status task_status NOT NULL DEFAULT 'queued',
    worker_id text COLLATE "C",
    assignment_id uuid,
    assigned_at timestamptz,
    expires_at timestamptz,
    completed_at timestamptz,
    result json
);

CREATE INDEX tasks_in_line ON tasks (priority DESC, arrival) WHERE status = 'queued';
-- These two have different conditions on purpose. Both look empty to the planner, which, given the
-- same condition, finds an assignment by reading all of the wrong one.
CREATE UNIQUE INDEX tasks_by_assignment ON tasks (assignment_id) WHERE assignment_id IS NOT NULL;
CREATE UNIQUE INDEX tasks_by_holder ON tasks (worker_id) WHERE status = 'assigned';

-- No foreign keys, which would cost the baseline a lookup and a row lock for each event.
CREATE TABLE history (
    task_id text COLLATE "C" NOT NULL,
    event_id bigint GENERATED ALWAYS AS IDENTITY,
    type text NOT NULL,
    at timestamptz NOT NULL DEFAULT now(),
    worker_id text NOT NULL,
    data json,
    PRIMARY KEY (task_id, event_id)
);

-- Serves both routes in one round trip and one commit.
--   With `ending`: completes that assignment, then, if `take_next`, gives its holder the next task.
--   With `taker` instead: returns what that worker holds, or else gives them the next task.
-- `completed` is null if nothing was completed, and `assignment` is null if nothing was given.
CREATE FUNCTION advance(
    taker text, ending uuid, answer json, take_next boolean, OUT completed text, OUT assignment json
) LANGUAGE plpgsql AS $$
DECLARE
    person workers;
    held tasks;
    resumed boolean := false;
BEGIN
    IF ending IS NOT NULL THEN
        UPDATE tasks SET status = 'completed', assignment_id = NULL, result = answer, completed_at = now()
        WHERE assignment_id = ending
        RETURNING task_id, worker_id INTO completed, taker;
        IF NOT FOUND THEN RETURN; END IF;
        INSERT INTO history (task_id, type, worker_id, data) VALUES (completed, 'completed', taker, answer);
        IF NOT take_next THEN RETURN; END IF;
    ELSE
        -- Two calls at once for one worker must end with the same task.
        PERFORM FROM workers WHERE worker_id = taker FOR UPDATE;
        UPDATE tasks SET expires_at = now() + interval '900 seconds'
        WHERE worker_id = taker AND status = 'assigned'
        RETURNING * INTO held;
        resumed := FOUND;
    END IF;

    IF NOT resumed THEN
        SELECT * INTO person FROM workers WHERE worker_id = taker AND active;
        IF NOT FOUND THEN RETURN; END IF;
        UPDATE tasks
        SET status = 'assigned', worker_id = taker, assignment_id = gen_random_uuid(),
            assigned_at = now(), expires_at = now() + interval '900 seconds'
        WHERE arrival = (
            SELECT arrival FROM tasks
            WHERE status = 'queued'
                AND (roles && person.roles OR '*' = ANY (roles))
                AND (branch IS NULL OR branch = ANY (person.branches))
                AND (score_above IS NULL OR person.score > score_above)
                AND taker <> ALL (ban_list)
            ORDER BY priority DESC, arrival
            LIMIT 1
            FOR UPDATE SKIP LOCKED
        )
        RETURNING * INTO held;
        IF NOT FOUND THEN RETURN; END IF;
        INSERT INTO history (task_id, type, worker_id) VALUES (held.task_id, 'assigned', taker);
    END IF;

    -- row_to_json writes compact JSON, where json_build_object adds spaces.
    SELECT row_to_json(reply) INTO assignment FROM (
        SELECT held.assignment_id AS "assignmentId", held.task_id AS "taskId", held.task_id AS "segmentId",
            held.worker_id AS "workerId", held.queue, held.summary, held.work_package AS "workPackage",
            held.assigned_at AS "assignedAt", held.expires_at AS "expiresAt", resumed
    ) reply;
END
$$;
