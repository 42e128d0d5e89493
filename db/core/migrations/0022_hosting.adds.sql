-- The company that `serve --companies` first served from this database. No other is served from it.
CREATE TABLE hosted_company (
    is_the_one boolean PRIMARY KEY DEFAULT true CHECK (is_the_one),
    name       text NOT NULL
);
