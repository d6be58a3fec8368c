import pytest

from streams.proxies.members import Members, read_members


def test_the_members_file_is_followed_and_a_broken_one_records_nobody(tmp_path):
    (path := tmp_path / "members.csv").write_bytes(
        b"\xef\xbb\xbfPanel\r\nUser ID;LOGIN\r\n\r\np1;Ann\r\n"
    )
    members = Members(path)
    assert (members.find("ANN").user_id, members.find("bob"), members.find("")) == (
        "p1",
        None,
        None,
    )
    path.write_text("login,user_id\nbob,p2\n")
    assert (members.find("ann"), members.find("bob").user_id) == (None, "p2")
    path.write_text("login,user_id\nbob,p2\nbob,p3\n")
    assert members.find("bob") is None


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('login,user_id\nann,"p1\nbob,p2\n', "row 2: check the quotes"),
        ('login,user_id\nann,"p1\nbob,p2"\n', "row 2: check the quotes"),
        ('login,user_id\nann,"p1\nbob"\n', "row 2: check the quotes"),
        ('login,user_id\n"ann,p1\nbob",p2\n', "row 2: check the quotes"),
        ('login,user_id,note\nann,p1,"new\nbob,p2,old"\n', "row 2: check the quotes"),
        ('login\tuser_id\nann\t"p1\nbob\tp2\n', "row 2: check the quotes"),
        ("login,user_id\nann,p1,bob,p2\n", "row 2: more cells than columns"),
        ("login,user_id\nann,p\x001\n", "row 2: .* a control character"),
        (f"login,user_id\nann,{'p' * 201}\n", "row 2: the user_id is over 200"),
        ("login,user_id,User ID\nann,p1,bob\n", "row 1: two columns named user_id"),
    ],
)
def test_a_file_that_could_mix_people_up_is_refused_without_naming_them(tmp_path, text, message):
    (path := tmp_path / "members.csv").write_text(text)
    with pytest.raises(ValueError, match=message) as refusal:
        read_members(path)
    assert not [login for login in ("ann", "bob") if login in str(refusal.value)]


def test_quoted_cells_and_notes_of_several_lines_are_fine(tmp_path):
    (path := tmp_path / "members.csv").write_text(
        '"login","user_id","note"\r\n"ann","p1","moved,\r\nagain"\r\nbob,p2,,\r\n'
    )
    assert read_members(path) == {"ann": "p1", "bob": "p2"}
